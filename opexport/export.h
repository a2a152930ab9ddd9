// SPDX-License-Identifier: GPL-2.0-or-later
/* What a format is, and what it is given. Each has a file of its own. */
#pragma once

#include "libcli/output.h"
#include "libcli/report_options.h"
#include "libprofile/call_tree.h"

struct export_job {
	struct op_report_options *options;
	const struct op_profile *profile; /* it has one class for each event */
	const struct op_profile_event *event; /* the chosen one with `one_event`, else NULL */
	struct op_call_tree tree;
	struct op_output out; /* failures to write are kept here */
};

struct format {
	const char *name;
	bool one_event; /* it has room for no more */
	bool lines; /* the tree needs source lines */
	bool timeline; /* the profile needs a chronicle */
	bool binary; /* never for a terminal */
	int (*write)(struct export_job *job, struct op_error *err);
};

extern const struct format folded_format;
extern const struct format html_format;

/** Load what @options select, and write it to @path (NULL for stdout): all of it, or nothing. */
int run_export(const struct format *format, struct op_report_options *options, const char *path,
	       struct op_error *err);
