// SPDX-License-Identifier: GPL-2.0-or-later
/* op-check-perfevents: tells a script, by its exit status, whether operf can profile here. */
#include "libcli/messages.h"
#include "libcli/options.h"
#include "libmachine/perf_open.h"
#include "libutil/cleanup.h"

/* Every lower status is an errno. */
enum { STATUS_OF_MISUSE = 255 };

/* Here -v is not --version, since OProfile's scripts use it for --verbose. */
static const struct poptOption common_options[] = {
	{ "verbose", 'v', POPT_ARG_NONE, NULL, 'v', "say what was found, and what to do", NULL },
	POPT_TABLEEND,
};

static const struct poptOption other_options[] = {
	{ "version", 0, POPT_ARG_NONE, NULL, OP_OPTION_VERSION, "show the version", NULL },
	{ "help", 'h', POPT_ARG_NONE, NULL, OP_OPTION_HELP, "show this help", NULL },
	{ "usage", 0, POPT_ARG_NONE, NULL, OP_OPTION_USAGE, "list the options", NULL },
	POPT_TABLEEND,
};

static const struct poptOption options[] = {
	OP_INCLUDE_OPTIONS(common_options, OP_COMMON_OPTIONS),
	OP_INCLUDE_OPTIONS(other_options, "Other options:"),
	POPT_TABLEEND,
};

static int take_option(void *verbose, OP_UNUSED int option, OP_UNUSED const char *value,
		       OP_UNUSED struct op_error *err)
{
	*(bool *)verbose = true;
	return 0;
}

/** Returns 0 to go on, 1 after the help or the version, or a negative errno. */
static int parse_arguments(int argc, char **argv, struct op_error *err, bool *verbose)
{
	static const struct op_command command = {
		.synopsis = "[OPTION...]",
		.summary = "Exit with 0 if this user can profile a command with perf_event.",
		.example = "  op-check-perfevents --verbose && operf ./program",
		.options = options,
		.take_option = take_option,
	};
	OP_AUTO(op_command_line_deinit) struct op_command_line line = { 0 };
	const int result = op_command_parse(&command, argc, argv, verbose, err, &line);

	if (result == 0 && line.words.len)
		return op_hint(
			err,
			op_fail(err, EINVAL, "unexpected argument \"%s\"", line.words.items[0]),
			"To check an event, use ophelp --check-events.");
	return result;
}

/** Open the least that operf needs: the timer, in user space. Returns 0 or the errno. */
static int try_timer(void)
{
	const struct op_event_spec timer = { .type = PERF_TYPE_SOFTWARE,
					     .config = PERF_COUNT_SW_CPU_CLOCK,
					     .user = true };
	struct perf_event_attr attr = op_perf_attr(&timer);
	OP_AUTO_CLOSE int fd = op_perf_open(&attr, 0, -1);

	return fd < 0 ? errno : 0;
}

int main(int argc, char **argv)
{
	struct op_error err;
	bool verbose = false;
	const int parsed = parse_arguments(argc, argv, &err, &verbose);

	if (parsed < 0) {
		op_print_error(&err);
		return STATUS_OF_MISUSE;
	}
	if (parsed > 0)
		return op_finish_output(0);
	const int cause = try_timer();

	if (verbose && cause) {
		op_perf_explain(cause, "sample", "TIMER", 0, &err);
		op_print_error(&err);
	} else if (verbose) {
		op_print_note("perf_event works here. The default event is %s.",
			      op_event_default(false).name);
	}
	return cause;
}
