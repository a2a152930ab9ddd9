// SPDX-License-Identifier: GPL-2.0-or-later
/* opexport: a profile in the formats of other tools. */
#include "libcli/messages.h"
#include "opexport/options.h"

int main(int argc, char **argv)
{
	OP_AUTO(options_deinit) struct export_options options = { 0 };
	struct op_error err;
	int result = options_parse(argc, argv, &err, &options);

	if (result > 0)
		return op_finish_output(0);
	if (result < 0 ||
	    run_export(options.format, &options.shared, options.source ? &options.sources : NULL,
		       options.output_file, &err) < 0)
		return op_print_error(&err);
	return 0;
}
