// SPDX-License-Identifier: GPL-2.0-or-later
/* operf: profiles a command, a process or the whole system, in the foreground. */
#include <limits.h>

#include "libcli/messages.h"
#include "libcli/recording_scope.h"
#include "libcli/setting_options.h"
#include "libformat/session/session.h"
#include "libutil/cleanup.h"
#include "operf/record.h"

enum {
	OPTION_FREQUENCY = UCHAR_MAX + 1,
	OPTION_PRECISE,
	OPTION_CGROUP,
	OPTION_DURATION,
	OPTION_FLUSH_INTERVAL,
	OPTION_KEEP_BINARIES,
	OPTION_REGION,
	OPTION_SKIP_FIRST,
	OPTION_PER_TASK,
	OPTION_DATA_ADDRESSES,
	OPTION_RUNTIMES,
	OPTION_UNWIND,
	OPTION_STACK_COPY
}; /* options with a short form are identified by their letter */

static const struct poptOption common_options[] = {
	{ "callgraph", 'g', POPT_ARG_NONE, NULL, 'g', "record call stacks", NULL },
	{ "pid", 'p', POPT_ARG_STRING, NULL, 'p', "profile running processes and their children",
	  "PID[,PID]" },
	{ "system-wide", 's', POPT_ARG_NONE, NULL, 's',
	  "profile everything, until Ctrl-C or the end of COMMAND", NULL },
	{ "duration", 0, POPT_ARG_STRING, NULL, OPTION_DURATION, "stop after this long",
	  "SECONDS" },
	{ "events", 'e', POPT_ARG_STRING, NULL, 'e',
	  "what to sample: NAME[:COUNT[:MASK[:KERNEL[:USER]]]]", "SPEC[,SPEC]" },
	{ "session-dir", 'd', POPT_ARG_STRING, NULL, 'd',
	  "where samples are kept (./" OP_LOCAL_SESSION_DIR ")", "DIR" },
	POPT_TABLEEND,
};

static const struct poptOption sampling_options[] = {
	{ "frequency", 0, POPT_ARG_STRING, NULL, OPTION_FREQUENCY,
	  "samples a second, for events without a count (1999)", "HZ" },
	{ "cgroup", 0, POPT_ARG_STRING, NULL, OPTION_CGROUP,
	  "like --system-wide, but only in these cgroups", "PATHS" },
	{ "separate-thread", 't', POPT_ARG_NONE, NULL, 't', "keep processes and threads apart",
	  NULL },
	{ "separate-cpu", 'c', POPT_ARG_NONE, NULL, 'c', "keep CPUs apart", NULL },
	{ "data-addresses", 0, POPT_ARG_NONE, NULL, OPTION_DATA_ADDRESSES,
	  "record each sample's variable or mapping; -e TIMER gives time by data", NULL },
	{ "region", 0, POPT_ARG_STRING, NULL, OPTION_REGION,
	  "keep only the samples in this region of opsample.h", "NAME" },
	{ "skip-first", 0, POPT_ARG_STRING, NULL, OPTION_SKIP_FIRST,
	  "ignore that region's first N entries", "N" },
	{ "precise", 0, POPT_ARG_STRING, NULL, OPTION_PRECISE,
	  "how exact a hardware event's addresses must be: 0, 1, 2, 3 or auto", "LEVEL" },
	{ "per-task", 0, POPT_ARG_NONE, NULL, OPTION_PER_TASK,
	  "follow the command's tasks, rather than give it a cgroup", NULL },
	POPT_TABLEEND,
};

static const struct poptOption stack_options[] = {
	{ "unwind", 0, POPT_ARG_STRING, NULL, OPTION_UNWIND,
	  "find callers by cfi (.eh_frame), fp (frame pointers), or auto", "HOW" },
	{ "stack-copy", 0, POPT_ARG_STRING, NULL, OPTION_STACK_COPY,
	  "how much of a stack cfi looks at (49152)", "BYTES" },
	{ "runtimes", 0, POPT_ARG_STRING, NULL, OPTION_RUNTIMES,
	  "show the functions of python, java, node, all or none (auto)", "LIST" },
	POPT_TABLEEND,
};

static const struct poptOption storage_options[] = {
	{ "append", 'a', POPT_ARG_NONE, NULL, 'a', "add to the last profile", NULL },
	{ "keep-binaries", 0, POPT_ARG_NONE, NULL, OPTION_KEEP_BINARIES,
	  "copy the sampled programs into the session directory", NULL },
	{ "flush-interval", 0, POPT_ARG_STRING, NULL, OPTION_FLUSH_INTERVAL,
	  "write the profile this often (30)", "SECONDS" },
	{ "lazy-conversion", 'l', POPT_ARG_NONE, NULL, 'l',
	  "write the profile at the end, not as it runs", NULL },
	{ "vmlinux", 'k', POPT_ARG_STRING, NULL, 'k', "the running kernel's ELF file (optional)",
	  "FILE" },
	POPT_TABLEEND,
};

static const struct poptOption other_options[] = {
	{ "verbose", 'V', POPT_ARG_STRING, NULL, 'V', "with all: say more about the recording",
	  "LIST" },
	OP_STANDARD_OPTIONS('h', 'u'),
	POPT_TABLEEND,
};

static const struct poptOption options[] = {
	OP_INCLUDE_OPTIONS(common_options, OP_COMMON_OPTIONS),
	OP_INCLUDE_OPTIONS(sampling_options, "What is sampled:"),
	OP_INCLUDE_OPTIONS(stack_options, "Call stacks:"),
	OP_INCLUDE_OPTIONS(storage_options, "Storing the profile:"),
	OP_INCLUDE_OPTIONS(other_options, "Other options:"),
	POPT_TABLEEND,
};

struct arguments {
	struct job job;
	bool system_wide;
	struct op_command_line line;
};

static void arguments_deinit(struct arguments *arguments)
{
	op_settings_deinit(&arguments->job.settings);
	op_array_deinit(&arguments->job.pids);
	op_command_line_deinit(&arguments->line);
}

static int set(struct op_settings *settings, const char *option, const char *value,
	       struct op_error *err)
{
	return op_settings_set(settings, op_setting_find(option + strlen("--")), option, value,
			       OP_SETTING_ADD, err);
}

static int take_option(void *context, int option, const char *value, struct op_error *err)
{
	static const char *const topics[] = { "debug", "record", "convert", "misc",
					      "sfile", "arcs",	 "all",	    NULL };
	struct arguments *arguments = context;
	struct op_settings *settings = &arguments->job.settings;

	switch (option) {
	case 'p':
		return op_option_pids(value, err, &arguments->job.pids);
	case OPTION_CGROUP:
		arguments->system_wide = true;
		return set(settings, "--cgroup", value, err);
	case OPTION_DURATION:
		return op_option_seconds("--duration", value, 0.001, err, &arguments->job.duration);
	case OPTION_FLUSH_INTERVAL:
		return set(settings, "--flush-interval", value, err);
	case OPTION_KEEP_BINARIES:
		arguments->job.keep_binaries = true;
		return 0;
	case 's':
		arguments->system_wide = true;
		return 0;
	case 'e':
		return set(settings, "--event", value, err);
	case OPTION_FREQUENCY:
		return set(settings, "--frequency", value, err);
	case OPTION_PRECISE:
		return set(settings, "--precise", value, err);
	case 'd':
		return set(settings, "--session-dir", value, err);
	case 'k':
		return set(settings, "--vmlinux", value, err);
	case 'g':
		settings->stack_depth = OP_FOREGROUND_STACK_DEPTH;
		return 0;
	case OPTION_UNWIND:
		return set(settings, "--unwind", value, err);
	case OPTION_STACK_COPY:
		return set(settings, "--stack-copy", value, err);
	case OPTION_RUNTIMES:
		return set(settings, "--runtimes", value, err);
	case 't':
		settings->separate |= OP_SEPARATE_THREAD;
		return 0;
	case 'c':
		settings->separate |= OP_SEPARATE_CPU;
		return 0;
	case OPTION_REGION:
		arguments->job.region = value;
		return *value ?
			       0 :
			       op_hint(err, op_fail(err, EINVAL, "--region cannot be empty"),
				       "Give the name that the program passes to OP_REGION_BEGIN().");
	case OPTION_SKIP_FIRST:
		return op_option_number("--skip-first", value, 0, UINT32_MAX, err,
					&arguments->job.skip_first);
	case OPTION_DATA_ADDRESSES:
		arguments->job.data_addresses = true;
		return 0;
	case OPTION_PER_TASK:
		arguments->job.per_task = true;
		return 0;
	case 'a':
		arguments->job.append = true;
		return 0;
	case 'l':
		settings->flush_interval = OP_MAX_FLUSH_INTERVAL;
		return 0;
	default:
		arguments->job.verbose = true;
		return op_option_choices("--verbose", value, topics, err);
	}
}

static int choose_scope(struct arguments *arguments, struct op_error *err)
{
	struct job *job = &arguments->job;
	const bool has_command = arguments->line.words.len > 0;

	if (job->pids.len && (has_command || arguments->system_wide))
		return op_hint(
			err, op_fail(err, EINVAL, "more than one thing to profile"),
			"--pid goes with no COMMAND, --system-wide or --cgroup. To limit its time, use --duration=SECONDS.");
	if (!job->pids.len && !has_command && !arguments->system_wide)
		return op_hint(
			err, op_fail(err, EINVAL, "nothing to profile"),
			"Give a COMMAND, --pid PID, --cgroup PATH or --system-wide; see operf --help.");
	job->scope = arguments->system_wide ? OP_SCOPE_SYSTEM :
		     job->pids.len	    ? OP_SCOPE_PROCESS :
					      OP_SCOPE_COMMAND;
	job->command = has_command ? arguments->line.words.items : NULL;
	if (job->skip_first && !job->region)
		return op_hint(err, op_fail(err, EINVAL, "--skip-first needs --region"),
			       "Name the region whose first entries are to be ignored.");
	if (job->region && job->scope != OP_SCOPE_COMMAND)
		return op_hint(err,
			       op_fail(err, EINVAL,
				       "--region needs a command, and nothing else to profile"),
			       "A program reports its regions only if operf starts it.");
	return 0;
}

static int run(int argc, char **argv, struct op_error *err)
{
	static const struct op_command command = {
		.synopsis =
			"[OPTION...] (COMMAND [ARGUMENT...] | --pid PIDS | --system-wide [COMMAND])",
		.summary = "Profile a command, a running process or the whole system.",
		.example =
			"  operf -g xz -k big.tar          # a command, with call stacks\n"
			"  operf --pid 4242 --duration=10  # a running process, for ten seconds\n"
			"  opreport -l                     # then list the busiest functions",
		.options = options,
		.stop_at_first_word = true,
		.help_to_stderr = true,
		.take_option = take_option,
	};
	OP_AUTO(arguments_deinit) struct arguments arguments = { 0 };
	struct op_settings *settings = &arguments.job.settings;

	OP_TRY(op_settings_init(settings, err));
	settings->session_dir = OP_LOCAL_SESSION_DIR;
	settings->frequency = OP_FOREGROUND_FREQUENCY;
	settings->separate = OP_SEPARATE_LIB | OP_SEPARATE_KERNEL;
	int result = op_command_parse(&command, argc, argv, &arguments, err, &arguments.line);

	/* As in OProfile, asking for help exits 1 and asking for the version exits 0. */
	if (result)
		return result < 0 ? result : arguments.line.printed != OP_OPTION_VERSION;
	OP_TRY(choose_scope(&arguments, err));
	OP_TRY(op_settings_check(settings, ~(op_setting_set)0, &op_stderr_notices, err));
	return record(&arguments.job, err);
}

int main(int argc, char **argv)
{
	struct op_error err = { 0 };
	int status = run(argc, argv, &err);

	return status < 0 ? op_print_error(&err) : op_finish_output(status);
}
