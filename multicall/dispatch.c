// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * opsample: all of a device's commands in one file, which runs the one that it was called as. The
 * commands share most of their code, so this takes under half the flash of separate programs.
 */
#include <errno.h>
#include <string.h>

#include "libcli/messages.h"
#include "multicall/commands.h"

static const struct {
	const char *name;
	int (*main)(int argc, char **argv);
} commands[] = {
	{ "oprofiled", daemon_main },
	{ "ocount", ocount_main },
	{ "oparchive", oparchive_main },
	{ "opcontrol", opcontrol_main },
	{ "operf", operf_main },
	{ "ophelp", ophelp_main },
	{ "op-check-perfevents", opcheck_main },
#ifdef WITH_OPREPORT
	{ "opreport", opreport_main },
#endif
};

int main(int argc, char **argv)
{
	struct op_error err;

	for (size_t i = 0; i < OP_COUNT_OF(commands); i++) {
		if (!strcmp(program_invocation_short_name, commands[i].name))
			return commands[i].main(argc, argv);
	}
	op_error_set(&err, 0, "this file holds several commands, but none of this name");
	op_hint(&err, 0, "Run it through a link that has a command's name, such as opcontrol.");
	return op_print_error(&err);
}
