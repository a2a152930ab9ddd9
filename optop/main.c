// SPDX-License-Identifier: GPL-2.0-or-later
/* optop: what is busy now, or a stored profile, in the terminal. */
#include <locale.h>

#include "libcli/messages.h"
#include "optop/run.h"

int main(int argc, char **argv)
{
	OP_AUTO(top_options_deinit) struct top_options options = { 0 };
	struct op_error err = { 0 };

	/*
	 * The locale says only which characters the terminal has. Numbers look the same everywhere.
	 */
	setlocale(LC_CTYPE, "");
	const int parsed = top_options_parse(argc, argv, &err, &options);
	const int status = parsed ? OP_MIN(parsed, 0) : run_top(&options, &err);

	return status < 0 ? op_print_error(&err) : op_finish_output(status);
}
