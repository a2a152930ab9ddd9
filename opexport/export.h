// SPDX-License-Identifier: GPL-2.0-or-later
/* What a format is, and what it is given. Each has a file of its own. */
#pragma once

#include "libcli/output.h"
#include "libcli/report_options.h"
#include "libprofile/views/call_tree.h"

struct export_job {
	struct op_report_options *options;
	const struct op_profile *profile; /* it has one class for each event, unless `labels` */
	const struct op_profile_event *event; /* the chosen one with `one_event`, else NULL */
	const struct op_profile_event *main_event; /* the one that would be chosen */
	struct op_call_tree tree;
	struct op_output out; /* failures to write are kept here */
};

struct format {
	const char *name;
	bool one_event; /* it has room for no more */
	bool lines; /* the tree needs source lines */
	bool timeline; /* the profile needs a time_series */
	bool binary; /* never for a terminal */
	bool labels; /* regions stay apart, as do the threads, CPUs and cgroups not merged */
	int (*write)(struct export_job *job, struct op_error *err);
};

extern const struct format callgrind_format, folded_format, gmon_format, html_format, pprof_format;

/** Load what @options select, and write it to @path (NULL for stdout): all of it, or nothing. */
int run_export(const struct format *format, struct op_report_options *options, const char *path,
	       struct op_error *err);

/** The profile's events in the order that formats list them: `main_event`, then the others. */
const struct op_profile_event *export_event_at(const struct export_job *job, size_t position);
/** Where @event is in the profile's `events`. */
size_t export_event_index(const struct op_profile *profile, const struct op_profile_event *event);
bool export_weighs_time(const struct op_profile_event *event);

/**
 * For a format with counts alone. Where periods vary it yields samples of the mean period, so that
 * shares follow the weights and the total stays. What rounding leaves is carried to the next call.
 */
struct export_scale {
	struct op_tally whole; /* zero if the periods are equal */
	uint64_t weight, count; /* so far */
};

/** For the job's one event. It posts a notice if the periods vary. */
struct export_scale export_scale_of(const struct export_job *job);
uint64_t export_scale_next(struct export_scale *scale, struct op_tally tally);

/** The program that took the most samples in any one image. */
const struct op_image_ref *export_busiest_program(const struct op_profile *profile);
