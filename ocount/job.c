// SPDX-License-Identifier: GPL-2.0-or-later
#include "ocount/job.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>

#include "libcli/child.h"
#include "libcli/messages.h"
#include "libcli/output.h"
#include "libcli/signals.h"
#include "libutil/clock.h"
#include "ocount/summary.h"

/* How often to check for the end of processes that are not our children, and so send no SIGCHLD. */
enum { POLL_INTERVAL_MS = 100 };

/* The state of a job. With --repeat, the child and the counting are made anew for each run. */
struct run {
	struct count_job *job;
	struct op_child_setup setup;
	struct op_child child;
	struct op_command_end end;
	bool has_ended; /* the command has, so `end` is set */
	struct op_measure *measures; /* one for each request, less the optional ones that fail */
	size_t measure_count;
	struct op_counting *counting;
	figures figures;
	struct op_output output;
	int signals;
	int64_t started, last_print;
	uint64_t prints;
	bool output_open;
	bool busy; /* more tasks may be waiting to be served */
	bool finished; /* the last interval has been printed */
	bool warned;
};

static void run_deinit(struct run *run)
{
	op_counting_destroy(run->counting);
	op_child_deinit(&run->child);
	for (size_t i = 0; run->measures && i < run->job->requests.len; i++)
		op_measure_deinit(&run->measures[i]);
	free(run->measures);
	op_array_deinit(&run->figures);
	if (run->output_open)
		op_output_abandon(&run->output);
	op_close_at(&run->signals);
}

/* ---- Starting ---- */

static int init_measure(const struct run *run, const struct request *request, struct op_error *err,
			struct op_measure *measure)
{
	const struct op_name_scope scope = { run->child.path, &run->job->ids, &op_stderr_notices };

	if (request->kind != OP_MEASURE_EVENT)
		return op_measure_init_symbol(measure, request->kind, request->text, &scope, err);
	OP_TRY(op_measure_init_event(measure, request->text, err));
	if (!request->optional)
		return 0;
	return op_meter_try(measure, 1, run->job->scope == OP_COUNT_CPUS, NULL, err);
}

static int prepare_measures(struct run *run, struct op_error *err)
{
	const struct count_job *job = run->job;
	const bool whole_cpus = job->scope == OP_COUNT_CPUS;

	run->measures = calloc(job->requests.len, sizeof(*run->measures));
	if (!run->measures)
		return op_fail_memory(err);
	for (size_t i = 0; i < job->requests.len; i++) {
		const struct request *request = &job->requests.items[i];
		struct op_measure *measure = &run->measures[run->measure_count];
		const int result = init_measure(run, request, err, measure);

		if (result < 0 && request->optional) {
			if (job->verbose)
				op_print_note("ocount: %s", err->message);
			op_measure_deinit(measure);
			*measure = (struct op_measure){ 0 };
			continue;
		}
		OP_TRY(result);
		run->measure_count++;
		if (job->verbose)
			op_print_note("ocount: %s: %s", measure->label,
				      request->kind == OP_MEASURE_EVENT ?
					      measure->event.description :
				      request->kind == OP_MEASURE_CALLS ? "by uprobe" :
									  "by watchpoint");
		if (whole_cpus && !job->summary && op_event_is_timer(&measure->event))
			op_print_note("ocount: on whole CPUs, TIMER includes idle time");
	}
	OP_TRY(op_meter_try(run->measures, run->measure_count, whole_cpus, &op_stderr_notices,
			    err));
	if (job->summary)
		warn_of_partial_summary(&run->measures[0]);
	return 0;
}

static int prepare_child(struct run *run, struct op_error *err)
{
	op_child_deinit(&run->child);
	run->child = OP_NO_CHILD;
	run->child.setup = &run->setup;
	run->has_ended = false;
	return op_child_prepare(&run->child, run->job->command, err);
}

static int open_counters(struct run *run, struct op_error *err)
{
	struct count_job *job = run->job;
	const struct op_counting_options options = {
		.scope = job->scope,
		.ids = &job->ids,
		.measures = run->measures,
		.measure_count = run->measure_count,
		.separate_cpu = job->separate_cpu,
		.separate_thread = job->separate_thread,
	};

	if (run->child.pid) {
		job->ids.len = 0;
		if (!op_array_push(&job->ids, (uint32_t)run->child.pid))
			return op_fail_memory(err);
	}
	return op_counting_start(&options, err, &run->counting);
}

static void begin(struct run *run)
{
	run->started = op_now(CLOCK_MONOTONIC);
	run->last_print = run->started;
	if (run->child.pid)
		op_child_let_go(&run->child);
	else
		op_print_note("ocount: Press Ctrl-C or run 'kill -SIGINT %d' to stop counting",
			      (int)getpid());
}

static int start(struct run *run, struct op_error *err)
{
	run->setup = op_child_setup_save();
	if (run->job->scope == OP_COUNT_COMMAND)
		OP_TRY(prepare_child(run, err));
	OP_TRY(prepare_measures(run, err));
	OP_TRY(run->signals = op_watch_signals(SIGCHLD, err));
	OP_TRY(open_counters(run, err));
	OP_TRY(op_output_open(run->job->output_path, err, &run->output));
	run->output_open = true;
	begin(run);
	return 0;
}

static int start_again(struct run *run, struct op_error *err)
{
	op_counting_destroy(OP_TAKE(run->counting));
	OP_TRY(prepare_child(run, err));
	OP_TRY(open_counters(run, err));
	begin(run);
	return 0;
}

/* ---- Counting ---- */

/* Read the counts since the last call, into the figures if the job has those, else as text. */
static int collect(struct run *run, struct op_error *err)
{
	const struct count_job *job = run->job;
	const int64_t now = op_now(CLOCK_MONOTONIC);
	/* The command's usage is for all of its life, so it belongs to no interval. */
	const bool has_usage = run->has_ended && !job->interval_ms;
	struct results results = { job, run->measures, run->measure_count,
				   .elapsed_ns = now - run->last_print };
	int result = 0;

	OP_TRY(op_counting_collect(run->counting, err, &results.rows));
	if (job->summary || job->repeat)
		result = add_results(&run->figures, &results, has_usage ? &run->end.usage : NULL,
				     err);
	else
		format_results(&results, &run->output.text);
	run->warned = run->warned || warn_of_scaling(&results);
	op_array_deinit(&results.rows);
	run->last_print = now;
	return result;
}

static void print_figures(struct run *run)
{
	if (run->figures.len)
		format_figures(run->job, &run->figures, &run->output.text);
	run->figures.len = 0;
}

static int print_interval(struct run *run, struct op_error *err)
{
	OP_TRY(collect(run, err));
	print_figures(run);
	run->finished = !op_output_flush(&run->output) || ++run->prints == run->job->interval_count;
	if (run->finished)
		op_counting_stop(run->counting);
	return 0;
}

/**
 * Return the milliseconds until the next interval ends, or -1 if none will. A missed interval is
 * merged into the next.
 */
static int64_t ms_until_print(const struct run *run)
{
	const int64_t interval = (int64_t)run->job->interval_ms * OP_NS_PER_MS;

	if (!interval || run->finished)
		return -1;
	const int64_t due =
		run->last_print + interval - (run->last_print - run->started) % interval;

	return OP_MAX(due - op_now(CLOCK_MONOTONIC) + OP_NS_PER_MS - 1, 0) / OP_NS_PER_MS;
}

/** This function and the next return 1 when counting should end. */
static int await_signal(struct run *run, struct op_error *err)
{
	struct pollfd signals = { .fd = run->signals, .events = POLLIN };
	int64_t timeout = run->busy ? 0 : ms_until_print(run);
	struct signalfd_siginfo signal;

	if (!run->child.pid && (timeout < 0 || timeout > POLL_INTERVAL_MS))
		timeout = POLL_INTERVAL_MS;
	if (poll(&signals, 1, (int)timeout) <= 0)
		return 0;
	OP_TRY(op_next_signal(run->signals, err, &signal));
	if (signal.ssi_signo == SIGCHLD)
		return 0;
	return !run->child.pid || !op_child_interrupt(&run->child, &signal);
}

static int step(struct run *run, struct op_error *err)
{
	const int served = op_counting_serve(run->counting, err, &run->end);

	OP_TRY(served);
	if (served == OP_SERVED_COMMANDS_END) {
		run->has_ended = true;
		op_child_set_ended(&run->child, run->end.wait_status);
		OP_TRY(op_child_await_exec(&run->child, err));
		return 1;
	}
	run->busy = served != OP_SERVED_NOTHING;
	if (ms_until_print(run) == 0)
		OP_TRY(print_interval(run, err));
	if (!run->child.pid &&
	    (run->finished || (!run->busy && op_counting_tasks_ended(run->counting))))
		return 1;
	return await_signal(run, err);
}

static int count_until_end(struct run *run, struct op_error *err)
{
	int result = 0;

	while (result == 0)
		result = step(run, err);
	return OP_MIN(result, 0);
}

/* ---- Repeating ---- */

/* A command that Ctrl-C ends may be reaped before our own copy of the signal is read. */
static bool was_interrupted(const struct run *run)
{
	sigset_t pending;

	sigpending(&pending);
	return run->child.interrupted || sigismember(&pending, SIGINT) ||
	       sigismember(&pending, SIGTERM) || sigismember(&pending, SIGHUP);
}

/* A later run that did not end as the first did has done other work, and would skew the means. */
static int repeat(struct run *run, struct op_error *err)
{
	const int usual_status = run->child.status;
	uint64_t runs = 1;

	for (; runs < run->job->repeat && !was_interrupted(run); runs++) {
		OP_TRY(start_again(run, err));
		OP_TRY(count_until_end(run, err));
		if (was_interrupted(run))
			break;
		if (run->child.status != usual_status) {
			op_print_note(
				"ocount: run %" PRIu64
				" is left out: it ended with status %d, and the first with %d",
				runs + 1, run->child.status, usual_status);
			break;
		}
		OP_TRY(collect(run, err));
	}
	if (runs < run->job->repeat)
		op_print_note("ocount: stopped after %" PRIu64 " of %" PRIu64 " runs", runs,
			      run->job->repeat);
	return 0;
}

int run_job(struct count_job *job, struct op_error *err)
{
	OP_AUTO(run_deinit) struct run run = { .job = job, .child = OP_NO_CHILD, .signals = -1 };

	OP_TRY(start(&run, err));
	OP_TRY(count_until_end(&run, err));
	if (!run.finished)
		OP_TRY(collect(&run, err));
	/* If a later run cannot start, the results of those before it are still printed. */
	const int repeated = repeat(&run, err);

	print_figures(&run);
	run.output_open = false;
	OP_TRY(op_output_close(&run.output, err));
	OP_TRY(repeated);
	op_counting_warn_if_low(run.counting, &op_stderr_notices);
	return run.child.status;
}
