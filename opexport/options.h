// SPDX-License-Identifier: GPL-2.0-or-later
/* opexport's command line. */
#pragma once

#include "opexport/job/export.h"

struct export_options {
	struct op_command_line line;
	struct op_report_options shared;
	const struct format *format;
	const char *output_file;
	bool source;
	struct op_source_places sources;
};

/** Returns 0 to go on, 1 if it has printed the help or the version, or a negative errno. */
int options_parse(int argc, char **argv, struct op_error *err, struct export_options *options);
void options_deinit(struct export_options *options);
