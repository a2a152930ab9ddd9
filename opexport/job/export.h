// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs an export, and defines the interface that each format implements. */
#pragma once

#include "libcli/output.h"
#include "libcli/report_options.h"
#include "libprofile/code/source_text.h"
#include "libprofile/compare/pairing.h"
#include "libprofile/views/call_tree.h"

struct export_job {
	struct op_report_options *options;
	const struct op_source_places *sources; /* NULL unless source text is wanted */
	/* One class for each event, unless the format has `labels`. */
	const struct op_profile *profile;
	/* `main_event` if the format has `one_event`, else NULL. */
	const struct op_profile_event *event;
	const struct op_profile_event *main_event; /* the event to show first */
	struct op_call_tree tree;
	/* With `{ old } { new }`, the fields above are the new side's and this is the old. */
	struct export_job *old;
	struct op_pairing pairing; /* of the two sides' images */
	struct op_output out; /* failures to write are kept here */
};

struct format {
	const char *name;
	const char *const
		*suffixes; /* of the files that imply this format; NULL, or ends with NULL */
	bool one_event; /* the format can hold only one event */
	bool lines; /* the tree needs source lines */
	bool explorable; /* the profile needs contexts, and has source lines where they are found */
	bool compares; /* it takes `{ old } { new }` */
	bool addresses; /* it holds only machine code, so it gets the native frames */
	bool binary; /* the output is refused on a terminal */
	bool labels; /* keep regions, threads, CPUs and cgroups apart */
	bool has_no_roots; /* so --by is refused */
	int (*write)(struct export_job *job, struct op_error *err);
};

/**
 * Load the profile that @options select, and write it to @path (NULL for stdout). A failure leaves
 * an existing file as it was. This overrides the fields of `options->profile` that @format depends
 * on. @sources is NULL unless the text of source lines is wanted.
 */
int run_export(const struct format *format, struct op_report_options *options,
	       const struct op_source_places *sources, const char *path, struct op_error *err);

/**
 * Returns the event at @position in the order that formats list them: `main_event`, then the
 * others.
 */
const struct op_profile_event *export_event_at(const struct export_job *job, size_t position);
/** Where @event is in the profile's `events`. */
size_t export_event_index(const struct op_profile *profile, const struct op_profile_event *event);
bool export_has_time_unit(const struct op_profile_event *event);

/**
 * Converts tallies to counts, for a format that has no weights. If sampling periods vary, each
 * count is in units of the mean period, so that shares follow the weights and the total is
 * unchanged. Rounding errors are carried from one export_scale_next() to the next.
 */
struct export_scale {
	struct op_tally whole; /* zero if the periods are equal */
	uint64_t weight, count; /* the sums over the calls so far */
};

/** Make the scale for `job->event`. This posts a notice if the periods vary. */
struct export_scale export_scale_of(const struct export_job *job);
uint64_t export_scale_next(struct export_scale *scale, struct op_tally tally);

/** The program that took the most samples in any one image. */
const struct op_image_ref *export_busiest_program(const struct op_profile *profile);
