// SPDX-License-Identifier: GPL-2.0-or-later
/* The options and the loading that the report tools share. */
#pragma once

#include <limits.h>

#include "libcli/options.h"
#include "libprofile/model/profile.h"
#include "libread/stream_copies.h"

struct op_report_options {
	const char *session_dir, *root;
	char found_session_dir[PATH_MAX]; /* holds `session_dir`, if a search found it */
	op_strings image_paths;
	double threshold; /* percent */
	bool verbose;
	bool asked_for_newest; /* both sides of a comparison see the same flush */
	/* The tool sets `detail` and `split_each_event` before it loads. */
	struct op_profile_options profile;
	const op_strings *words; /* the specification as it was typed; borrowed */
	struct op_specs specs;
	struct op_stream_copies streams; /* both sides may read one pipe */
	struct op_arena arena;
};

void op_report_options_init(struct op_report_options *options);
void op_report_options_deinit(struct op_report_options *options);

/*
 * The first table has the options that locate samples and binaries. The second has those that
 * select symbols and merge samples.
 */
extern const struct poptOption op_source_options[], op_selection_options[];

enum { OP_OPTION_THRESHOLD = 1000 };

/** The row of --threshold, which each tool places and describes itself. */
#define OP_THRESHOLD_OPTION(help) \
	{ \
		"threshold", 't', POPT_ARG_STRING, NULL, OP_OPTION_THRESHOLD, help, "PERCENT" \
	}

/**
 * Handle --threshold, or an option of op_source_options or op_selection_options. A tool's own
 * options must have a `val` below OP_OPTION_THRESHOLD.
 */
int op_report_take_option(struct op_report_options *options, int option, const char *value,
			  struct op_error *err);

/** Handle --by, which opreport and opexport each describe in their own words. */
int op_report_take_by(struct op_report_options *options, const char *value, struct op_error *err);

/**
 * Call this after the last option, to check the options against each other and parse the
 * specification.
 */
int op_report_options_finish(struct op_report_options *options, const op_strings *words,
			     struct op_error *err);

/** If `specs.sides[side]` names no source, set `session_dir` to the default and return true. */
bool op_report_choose_session_dir(struct op_report_options *options, size_t side);

/**
 * Load the profile that `specs.sides[side]` selects; only a comparison has a second side. If that
 * has to choose the session directory, a note says so. The profile may have no samples: see
 * op_profile_require_samples().
 */
int op_report_load(struct op_report_options *options, size_t side, struct op_error *err,
		   struct op_profile **ret);

/**
 * Print on stderr what a report's rows do not show: the idle share, and the samples that are
 * missing.
 */
void op_report_print_caveats(const struct op_profile *profile);

/**
 * Print on stderr how many call stacks are cut short or missing. Reports that show stacks call
 * this.
 */
void op_report_print_stack_caveats(const struct op_profile *profile);
