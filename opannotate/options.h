// SPDX-License-Identifier: GPL-2.0-or-later
/* opannotate's command line. */
#pragma once

#include "libcli/report_options.h"
#include "libdebuginfo/disassemble.h"
#include "libprofile/code/source_text.h"
#include "libutil/buffer.h"

struct annotate_options {
	struct op_report_options shared;
	struct op_command_line line;
	char **argv;

	bool source, assembly;
	const char *output_dir;
	struct op_source_places sources;
	op_strings included_files, excluded_files;

	/* The remaining fields are set by --objdump-params. */
	bool has_objdump_params, raw_bytes, line_numbers, demangle_targets;
	struct op_buffer dialect;
	struct op_disassembly_options disassembly;
};

/** Returns 0 to go on, 1 after --help and the like, or a negative errno. */
int options_parse(int argc, char **argv, struct op_error *err, struct annotate_options *options);
void options_deinit(struct annotate_options *options);

int take_objdump_params(struct annotate_options *options, const char *params, struct op_error *err);
