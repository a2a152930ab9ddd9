// SPDX-License-Identifier: GPL-2.0-or-later
/* optop's command line. */
#pragma once

#include "libcli/report_options.h"
#include "optop/pages/page.h"
#include "optop/samples/live.h"

struct top_options {
	bool is_live;
	struct live_job job;
	struct op_report_options report;
	struct code_places places;
	struct op_command_line line;

	const struct page_type *view; /* NULL for the owners */
	const char *save_path; /* or NULL */
	bool batch;
	uint64_t iterations; /* 0 for no limit */
	int width, height; /* of a printed screen */

	/*
	 * The last options given that suit only a live recording, or only stored samples; or NULL.
	 */
	const char *live_option, *stored_option;
};

/** Returns 0 to go on, 1 after --help and the like, or a negative errno. @options starts zeroed. */
int top_options_parse(int argc, char **argv, struct op_error *err, struct top_options *options);
void top_options_deinit(struct top_options *options);
