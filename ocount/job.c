// SPDX-License-Identifier: GPL-2.0-or-later
#include "ocount/job.h"

#include <poll.h>
#include <signal.h>

#include "libcli/child.h"
#include "libcli/messages.h"
#include "libcli/output.h"
#include "libcli/signals.h"
#include "libutil/clock.h"
#include "ocount/print.h"

/* How often to check for the end of processes that are not our children, and so send no SIGCHLD. */
enum { POLL_INTERVAL_MS = 100 };

struct run {
	struct count_job *job;
	struct op_child child;
	struct op_measure *measures; /* one for each request */
	struct op_counting *counting;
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
	if (run->output_open)
		op_output_abandon(&run->output);
	op_close_at(&run->signals);
}

static int prepare_measures(struct run *run, struct op_error *err)
{
	const struct count_job *job = run->job;
	const struct op_name_scope scope = { run->child.path, &job->ids, &op_stderr_notices };

	run->measures = calloc(job->requests.len, sizeof(*run->measures));
	if (!run->measures)
		return op_fail_memory(err);
	for (size_t i = 0; i < job->requests.len; i++) {
		const struct request *request = &job->requests.items[i];
		struct op_measure *measure = &run->measures[i];

		OP_TRY(request->kind == OP_MEASURE_EVENT ?
			       op_measure_init_event(measure, request->text, err) :
			       op_measure_init_symbol(measure, request->kind, request->text, &scope,
						      err));
		if (job->verbose)
			op_print_note("ocount: %s: %s", measure->label,
				      request->kind == OP_MEASURE_EVENT ?
					      measure->event.description :
				      request->kind == OP_MEASURE_CALLS ? "by uprobe" :
									  "by watchpoint");
		if (job->scope == OP_COUNT_CPUS && op_event_is_timer(&measure->event))
			op_print_note("ocount: on whole CPUs, TIMER includes idle time");
	}
	return op_meter_try(run->measures, job->requests.len, &op_stderr_notices, err);
}

static int start(struct run *run, struct op_error *err)
{
	struct count_job *job = run->job;
	struct op_counting_options options = {
		.scope = job->scope,
		.ids = &job->ids,
		.measure_count = job->requests.len,
		.separate_cpu = job->separate_cpu,
		.separate_thread = job->separate_thread,
	};

	/* Fork first: the command gets the signal handling and the limits that ocount was given. */
	if (job->scope == OP_COUNT_COMMAND)
		OP_TRY(op_child_prepare(&run->child, job->command, err));
	OP_TRY(prepare_measures(run, err));
	OP_TRY(run->signals = op_watch_signals(SIGCHLD, err));
	if (run->child.pid && !op_array_push(&job->ids, (uint32_t)run->child.pid))
		return op_fail_memory(err);
	options.measures = run->measures;
	OP_TRY(op_counting_start(&options, err, &run->counting));
	OP_TRY(op_output_open(job->output_path, err, &run->output));
	run->output_open = true;
	run->started = op_now(CLOCK_MONOTONIC);
	run->last_print = run->started;
	if (run->child.pid)
		op_child_let_go(&run->child);
	else
		op_print_note("ocount: Press Ctrl-C or run 'kill -SIGINT %d' to stop counting",
			      (int)getpid());
	return 0;
}

static int print_counts(struct run *run, struct op_error *err)
{
	const int64_t now = op_now(CLOCK_MONOTONIC);
	struct results results = { run->job, run->measures, .elapsed_ns = now - run->last_print };

	OP_TRY(op_counting_collect(run->counting, err, &results.rows));
	format_results(&results, &run->output.text);
	run->warned = run->warned || warn_of_scaling(&results);
	op_array_deinit(&results.rows);
	run->last_print = now;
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
	int status = 0;
	const int served = op_counting_serve(run->counting, err, &status);

	OP_TRY(served);
	if (served == OP_SERVED_COMMANDS_END) {
		op_child_set_ended(&run->child, status);
		OP_TRY(op_child_await_exec(&run->child, err));
		return 1;
	}
	run->busy = served != OP_SERVED_NOTHING;
	if (ms_until_print(run) == 0)
		OP_TRY(print_counts(run, err));
	if (!run->child.pid &&
	    (run->finished || (!run->busy && op_counting_tasks_ended(run->counting))))
		return 1;
	return await_signal(run, err);
}

int run_job(struct count_job *job, struct op_error *err)
{
	OP_AUTO(run_deinit) struct run run = { .job = job, .child = OP_NO_CHILD, .signals = -1 };
	int result = start(&run, err);

	while (result == 0)
		result = step(&run, err);
	OP_TRY(result);
	if (!run.finished)
		OP_TRY(print_counts(&run, err));
	run.output_open = false;
	OP_TRY(op_output_close(&run.output, err));
	op_counting_warn_if_low(run.counting, &op_stderr_notices);
	return run.child.status;
}
