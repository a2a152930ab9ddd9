// SPDX-License-Identifier: GPL-2.0-or-later
/* ocount: count events, calls and writes. */
#include <inttypes.h>

#include "libcli/messages.h"
#include "libcli/options.h"
#include "libmachine/machine.h"
#include "ocount/summary.h"

enum { OPTION_CALLS = 256, OPTION_WRITES, OPTION_ACCESSES, OPTION_SUMMARY, OPTION_REPEAT };
enum { MAX_REPEATS = 1000000 };

static const struct poptOption common_options[] = {
	{ "summary", '\0', POPT_ARG_NONE, NULL, OPTION_SUMMARY,
	  "show times, CPUs used, switches and faults", NULL },
	{ "events", 'e', POPT_ARG_STRING, NULL, 'e', "events, each NAME[:MASK[:KERNEL[:USER]]]",
	  "LIST" },
	{ "calls", '\0', POPT_ARG_STRING, NULL, OPTION_CALLS, "count a function's calls",
	  "FUNCTION[@IMAGE]" },
	{ "repeat", '\0', POPT_ARG_STRING, NULL, OPTION_REPEAT,
	  "run the command N times, and show the spread", "N" },
	{ "process-list", 'p', POPT_ARG_STRING, NULL, 'p', "count in these processes", "PIDS" },
	{ "system-wide", 's', POPT_ARG_NONE, NULL, 's', "count on every CPU", NULL },
	POPT_TABLEEND,
};

static const struct poptOption counting_options[] = {
	{ "writes", '\0', POPT_ARG_STRING, NULL, OPTION_WRITES, "count writes to a variable",
	  "VARIABLE" },
	{ "accesses", '\0', POPT_ARG_STRING, NULL, OPTION_ACCESSES,
	  "count reads and writes of a variable", "VARIABLE" },
	{ "cpu-list", 'C', POPT_ARG_STRING, NULL, 'C', "count on these CPUs", "CPUS" },
	{ "thread-list", 'r', POPT_ARG_STRING, NULL, 'r', "count in these threads", "TIDS" },
	POPT_TABLEEND,
};

static const struct poptOption output_options[] = {
	{ "separate-cpu", 'c', POPT_ARG_NONE, NULL, 'c', "a result for each CPU", NULL },
	{ "separate-thread", 't', POPT_ARG_NONE, NULL, 't', "a result for each thread", NULL },
	{ "time-interval", 'i', POPT_ARG_STRING, NULL, 'i', "print and restart periodically",
	  "MILLISECONDS[:TIMES]" },
	{ "brief-format", 'b', POPT_ARG_NONE, NULL, 'b', "print comma-separated rows", NULL },
	{ "output-file", 'f', POPT_ARG_STRING, NULL, 'f', "write the results here", "FILE" },
	POPT_TABLEEND,
};

static const struct poptOption other_options[] = {
	{ "verbose", 'V', POPT_ARG_NONE, NULL, 'V', "say what is counted, and how", NULL },
	OP_STANDARD_OPTIONS('h', 'u'),
	POPT_TABLEEND,
};

static const struct poptOption options[] = {
	OP_INCLUDE_OPTIONS(common_options, OP_COMMON_OPTIONS),
	OP_INCLUDE_OPTIONS(counting_options, "What is counted, and where:"),
	OP_INCLUDE_OPTIONS(output_options, "Output:"),
	OP_INCLUDE_OPTIONS(other_options, "Other options:"),
	POPT_TABLEEND,
};

struct arguments {
	struct count_job job;
	struct op_command_line line;
	int target; /* the option that said what to count, or 0 */
	bool has_probes;
};

static void arguments_deinit(struct arguments *arguments)
{
	op_array_deinit(&arguments->job.ids);
	op_array_deinit(&arguments->job.requests);
	op_command_line_deinit(&arguments->line);
}

static int wrong_target(const char *problem, struct op_error *err)
{
	return op_hint(err, op_fail(err, EINVAL, "%s", problem),
		       "Give one of COMMAND, -s, -C CPUS, -p PIDS and -r TIDS; see ocount --help.");
}

static int add_id(op_ids *ids, uint32_t id, struct op_error *err)
{
	return op_ids_contain(ids, id) || op_array_push(ids, id) ? 0 : op_fail_memory(err);
}

/** Add the CPUs in @list to @job, or all online CPUs if @list is NULL. */
static int take_cpus(struct count_job *job, const char *list, struct op_error *err)
{
	OP_AUTO(op_array_deinit_at) op_ids online = { 0 };
	OP_AUTO(op_array_deinit_at) op_ids listed = { 0 };
	const op_ids *cpus = list ? &listed : &online;

	job->scope = OP_COUNT_CPUS;
	OP_TRY(op_machine_online_cpus(err, &online));
	if (list && (op_parse_cpu_list(list, err, &listed) < 0 || !listed.len))
		return op_hint(err, op_fail(err, EINVAL, "--cpu-list cannot be \"%s\"", list),
			       "Give numbers and ranges, such as 0,2-3.");
	for (size_t i = 0; i < cpus->len; i++) {
		if (!op_ids_contain(&online, cpus->items[i]))
			return op_hint(err,
				       op_fail(err, EINVAL, "CPU %" PRIu32 " is absent or offline",
					       cpus->items[i]),
				       "See /sys/devices/system/cpu/online.");
		OP_TRY(add_id(&job->ids, cpus->items[i], err));
	}
	return 0;
}

static int take_target(struct arguments *arguments, int option, const char *list,
		       struct op_error *err)
{
	OP_AUTO(op_array_deinit_at) op_strings items = { 0 };
	const char *name = option == 'p' ? "--process-list" : "--thread-list";
	struct count_job *job = &arguments->job;

	if (arguments->target && arguments->target != option)
		return wrong_target("more than one thing to count", err);
	arguments->target = option;
	if (option == 's' || option == 'C')
		return take_cpus(job, list, err);
	job->scope = option == 'p' ? OP_COUNT_PROCESSES : OP_COUNT_THREADS;
	OP_TRY(op_option_list(name, list, &arguments->line.arena, err, &items));
	for (size_t i = 0; i < items.len; i++) {
		uint64_t id;

		OP_TRY(op_option_number(name, items.items[i], 1, INT32_MAX, err, &id));
		OP_TRY(add_id(&job->ids, (uint32_t)id, err));
	}
	return 0;
}

static int add_request(struct arguments *arguments, enum op_measure_kind kind, const char *text,
		       struct op_error *err)
{
	const struct request request = { .kind = kind, .text = text };

	arguments->has_probes |= kind != OP_MEASURE_EVENT;
	return op_array_push(&arguments->job.requests, request) ? 0 : op_fail_memory(err);
}

static int take_events(struct arguments *arguments, const char *list, struct op_error *err)
{
	OP_AUTO(op_array_deinit_at) op_strings items = { 0 };

	if (!op_split_list(list, &arguments->line.arena, &items))
		return op_fail_memory(err);
	op_drop_trailing_comma(&items);
	for (size_t i = 0; i < items.len; i++)
		OP_TRY(add_request(arguments, OP_MEASURE_EVENT, items.items[i], err));
	return 0;
}

static int take_interval(struct count_job *job, const char *value, struct op_error *err)
{
	OP_AUTO_FREE char *length = strndup(value, strcspn(value, ":"));
	const char *times = strchr(value, ':');

	if (!length)
		return op_fail_memory(err);
	job->interval_count = 0;
	OP_TRY(op_option_number("--time-interval", length, 1, INT32_MAX, err, &job->interval_ms));
	return times ? op_option_number("TIMES in --time-interval", times + 1, 1, INT32_MAX, err,
					&job->interval_count) :
		       0;
}

static int take_option(void *context, int option, const char *value, struct op_error *err)
{
	struct arguments *arguments = context;
	struct count_job *job = &arguments->job;

	switch (option) {
	case 'e':
		return take_events(arguments, value, err);
	case OPTION_CALLS:
		return add_request(arguments, OP_MEASURE_CALLS, value, err);
	case OPTION_WRITES:
		return add_request(arguments, OP_MEASURE_WRITES, value, err);
	case OPTION_ACCESSES:
		return add_request(arguments, OP_MEASURE_ACCESSES, value, err);
	case OPTION_SUMMARY:
		job->summary = true;
		return 0;
	case OPTION_REPEAT:
		return op_option_number("--repeat", value, 1, MAX_REPEATS, err, &job->repeat);
	case 'i':
		return take_interval(job, value, err);
	case 'c':
		job->separate_cpu = true;
		return 0;
	case 't':
		job->separate_thread = true;
		return 0;
	case 'b':
		job->brief = true;
		return 0;
	case 'V':
		job->verbose = true;
		return 0;
	case 'f':
		job->output_path = value;
		return 0;
	default:
		return take_target(arguments, option, value, err);
	}
}

static int check_totals(const struct count_job *job, struct op_error *err)
{
	const char *option = job->repeat ? "--repeat" : "--summary";

	if (job->repeat && job->scope != OP_COUNT_COMMAND)
		return op_hint(err, op_fail(err, EINVAL, "--repeat needs a command to run again"),
			       "For what is running already, use --time-interval.");
	if (job->repeat && job->interval_ms)
		return op_hint(
			err,
			op_fail(err, EINVAL, "--repeat and --time-interval do not go together"),
			"Leave one of them out.");
	if ((job->repeat || job->summary) && (job->separate_cpu || job->separate_thread))
		return op_hint(err,
			       op_fail(err, EINVAL, "%s gives totals, so it does not go with %s",
				       option,
				       job->separate_cpu ? "--separate-cpu" : "--separate-thread"),
			       "Leave %s out, and name the events with -e.", option);
	return 0;
}

static int finish_job(struct arguments *arguments, struct op_error *err)
{
	struct count_job *job = &arguments->job;

	if (!arguments->target == !arguments->line.words.len)
		return wrong_target(arguments->target ? "more than one thing to count" :
							"nothing to count",
				    err);
	job->command = arguments->line.words.items;
	if (job->scope == OP_COUNT_CPUS && (arguments->has_probes || job->separate_thread))
		return op_hint(err,
			       op_fail(err, EINVAL, "%s on whole CPUs",
				       arguments->has_probes ?
					       "calls, writes and accesses cannot be counted" :
					       "threads cannot be told apart"),
			       "Give a command, --process-list or --thread-list.");
	OP_TRY(check_totals(job, err));
	if (job->summary)
		OP_TRY(request_summary(job, err));
	return job->requests.len ? 0 : add_request(arguments, OP_MEASURE_EVENT, NULL, err);
}

static int run(int argc, char **argv, struct op_error *err)
{
	static const struct op_command command = {
		.synopsis =
			"[OPTION...] (COMMAND [ARGUMENT...] | -s | -C CPUS | -p PIDS | -r TIDS)",
		.summary = "Count events, a function's calls or a variable's uses.",
		.example = "  ocount --summary make               # times, switches and faults\n"
			   "  ocount -e TIMER,PAGE_FAULTS make    # the events that you name\n"
			   "  sudo ocount --calls=parse ./server  # how often a function is called",
		.options = options,
		.stop_at_first_word = true,
		.take_option = take_option,
	};
	OP_AUTO(arguments_deinit) struct arguments arguments = { .job.scope = OP_COUNT_COMMAND };
	int result = op_command_parse(&command, argc, argv, &arguments, err, &arguments.line);

	if (result)
		return OP_MIN(result, 0);
	OP_TRY(finish_job(&arguments, err));
	return run_job(&arguments.job, err);
}

int main(int argc, char **argv)
{
	struct op_error err = { 0 };
	int status = run(argc, argv, &err);

	return status < 0 ? op_print_error(&err) : op_finish_output(status);
}
