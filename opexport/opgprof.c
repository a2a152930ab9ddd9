// SPDX-License-Identifier: GPL-2.0-or-later
/* opgprof: OProfile's command for the gmon format. */
#include "libcli/messages.h"
#include "opexport/formats/formats.h"

struct request {
	struct op_command_line line;
	struct op_report_options shared;
	const char *output_file;
};

static void request_deinit(struct request *request)
{
	op_report_options_deinit(&request->shared);
	op_command_line_deinit(&request->line);
}

static const struct poptOption common_options[] = {
	{ "output-filename", 'o', POPT_ARG_STRING, NULL, 'o', "write to this file (gmon.out)",
	  "FILE" },
	{ "threshold", 't', POPT_ARG_STRING, NULL, 't', "leave out functions with a smaller share",
	  "PERCENT" },
	POPT_TABLEEND,
};

static const struct poptOption other_options[] = {
	OP_STANDARD_OPTIONS('?', '\0'),
	POPT_TABLEEND,
};

static const struct poptOption options[] = {
	OP_INCLUDE_OPTIONS(common_options, OP_COMMON_OPTIONS),
	OP_INCLUDE_OPTIONS(op_source_options, "Finding samples and binaries:"),
	OP_INCLUDE_OPTIONS(other_options, "Other options:"),
	POPT_TABLEEND,
};

static int take_option(void *context, int option, const char *value, struct op_error *err)
{
	struct request *request = context;

	switch (option) {
	case 'o':
		request->output_file = value;
		return 0;
	case 't':
		return op_option_percent("--threshold", value, err, &request->shared.threshold);
	default:
		return op_report_take_option(&request->shared, option, value, err);
	}
}

static const struct op_command command = {
	.synopsis = "[OPTION...] [PROFILE SPECIFICATION]",
	.summary = "Write one binary's profile as a gmon.out, for gprof.",
	.example = "  opgprof ./server && gprof ./server",
	.options = options,
	.tags = op_tags,
	.take_option = take_option,
};

int main(int argc, char **argv)
{
	OP_AUTO(request_deinit) struct request request = { .output_file = "gmon.out" };
	struct op_error err;

	op_report_options_init(&request.shared);
	request.shared.profile.no_inlined_calls = true;
	int result = op_command_parse(&command, argc, argv, &request, &err, &request.line);

	if (result > 0)
		return op_finish_output(0);
	if (result < 0 ||
	    op_report_options_finish(&request.shared, &request.line.words, &err) < 0 ||
	    run_export(&gmon_format, &request.shared, NULL, request.output_file, &err) < 0)
		return op_print_error(&err);
	return 0;
}
