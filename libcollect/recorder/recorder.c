// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/recorder/recorder.h"

#include <sys/stat.h>

#include "libcollect/recorder/flusher.h"
#include "libcollect/recorder/pump.h"
#include "libcollect/recorder/recording_source.h"
#include "libcollect/recorder/session_output.h"
#include "libcollect/run_description.h"
#include "libcollect/runtimes/bpf/early.h"
#include "libmachine/machine.h"
#include "libmachine/record_clock.h"
#include "libutil/cleanup.h"
#include "libutil/cursor.h"

/* This is short enough that the flush is not late, and that clients are answered in time. */
#define MAX_WAIT_FOR_OUTPUT (250 * OP_NS_PER_MS)
/* How long a flush that was asked for may wait for slow files: while sampling, and at a pause. */
#define DUMP_PATIENCE (500 * OP_NS_PER_MS)
#define PAUSE_PATIENCE (10 * OP_NS_PER_SECOND)
#define START_PATIENCE (3 * OP_NS_PER_SECOND)

struct op_recorder {
	struct op_recorder_options options;
	struct op_event_spec events[OP_MAX_EVENTS]; /* as they are really sampled */
	struct op_run_description description;
	struct op_memory_budget budget;
	struct op_pump pump;
	struct op_flusher flusher;
	struct op_session_output session; /* zeroed unless it is the flusher's output */

	bool sampling;
	struct op_cpu_times cpu_times; /* as of the last time that they were counted */
	/* As of the last time that they were counted. */
	struct op_event_times event_times[OP_MAX_EVENTS];
	int64_t flush_due, last_flush; /* on op_record_clock() */
	bool write_failed;
	struct op_error write_error;
	bool put_off_work; /* op_recorder_run() has just returned without its usual work */
};

OP_DEFINE_CLEANUP(struct op_recorder, op_recorder_destroy)

void op_recorder_destroy(struct op_recorder *recorder)
{
	if (!recorder)
		return;
	op_flusher_deinit(&recorder->flusher);
	op_session_output_close(&recorder->session);
	op_pump_deinit(&recorder->pump);
	op_memory_budget_deinit(&recorder->budget);
	op_run_description_deinit(&recorder->description);
	free(recorder);
}

static bool samples_kernel(const struct op_recorder *recorder)
{
	for (size_t i = 0; i < recorder->options.event_count; i++) {
		if (recorder->events[i].kernel)
			return true;
	}
	return false;
}

int op_recorder_create(const struct op_recorder_options *options, struct op_error *err,
		       struct op_recorder **ret)
{
	OP_AUTO(op_recorder_destroy_at) struct op_recorder *recorder = calloc(1, sizeof(*recorder));
	struct op_expected_runtimes expected;
	struct op_source *source;

	if (!recorder)
		return op_fail_memory(err);
	recorder->options = *options;
	OP_TRY(op_memory_budget_init(&recorder->budget, &recorder->options, err));
	op_expect_runtimes(options, &expected);
	OP_AUTO(op_bpf_program_close) struct op_bpf_program program =
		op_bpf_load_early(options, &expected);

	OP_TRY(op_recording_source_open(&recorder->options, recorder->events, err, &source));
	if (program.fd >= 0 && source->attach_program)
		source->attach_program(source, &program, NULL);
	OP_TRY(op_pump_init(&recorder->pump, &recorder->options, source,
			    op_load_le64(op_new_run_id().bytes), err));
	OP_TRY(op_memory_budget_attach(&recorder->budget, source, recorder->pump.collector, err));
	OP_TRY(op_run_describe(&recorder->description, options, recorder->events, source, err));
	if (samples_kernel(recorder))
		op_pump_learn_kernel(&recorder->pump);
	OP_TRY(op_pump_scan(&recorder->pump, err));
	OP_TRY(op_pump_meet_runtimes(&recorder->pump, &expected, op_record_clock() + START_PATIENCE,
				     err));
	recorder->flusher.collector = recorder->pump.collector;
	recorder->flusher.run = &recorder->description.run;
	*ret = OP_TAKE(recorder);
	return 0;
}

static uint64_t growth(uint64_t before, uint64_t now)
{
	return now > before ? now - before : 0; /* iowait can go backwards */
}

/* An idle CPU may take no samples at all, so the idle share comes from the kernel's counters. */
static void count_cpu_times(struct op_recorder *recorder)
{
	const struct op_cpu_times before = recorder->cpu_times, now = op_machine_cpu_times();
	const struct op_fates elapsed = { .cpu = { growth(before.busy, now.busy),
						   growth(before.idle, now.idle),
						   growth(before.steal, now.steal) } };

	recorder->cpu_times = now;
	if (recorder->sampling)
		op_collector_add_fates(recorder->pump.collector, &elapsed);
}

/* A hardware event may share its counter with others, and then runs only part of the time. */
static void count_event_times(struct op_recorder *recorder)
{
	struct op_source *source = recorder->pump.source;
	struct op_fates elapsed = { 0 };

	for (uint32_t event = 0; event < recorder->options.event_count; event++) {
		struct op_event_times *before = &recorder->event_times[event];

		if (!op_event_is_hardware(&recorder->events[event]))
			continue;
		const struct op_event_times now = source->read_times(source, event);

		elapsed.events[event].enabled_ns = growth(before->enabled, now.enabled);
		elapsed.events[event].running_ns = growth(before->running, now.running);
		*before = now;
	}
	op_collector_add_fates(recorder->pump.collector, &elapsed);
}

static void schedule_flush(struct op_recorder *recorder)
{
	recorder->flush_due =
		op_record_clock() + recorder->options.flush_interval * OP_NS_PER_SECOND;
}

void op_recorder_begin_run(struct op_recorder *recorder, struct op_window_output *output)
{
	recorder->flusher.output = output;
	count_cpu_times(recorder);
	count_event_times(recorder);
	op_flusher_begin_run(&recorder->flusher, op_new_run_id(), op_instant_now());
	schedule_flush(recorder);
}

int op_recorder_open_session(struct op_recorder *recorder, int top, struct op_error *err)
{
	op_recorder_begin_run(recorder, &recorder->session.output);
	return op_session_output_open(&recorder->session, &recorder->options, top, err);
}

/* Some tables double when they grow, so the counts must stop at half of the memory budget. */
static bool is_memory_full(const struct op_recorder *recorder)
{
	return op_memory_budget_needs_flush(&recorder->budget) ||
	       (recorder->options.max_memory &&
		op_collector_pending_bytes(recorder->pump.collector) >=
			recorder->options.max_memory / 2);
}

static bool is_window_full(const struct op_recorder *recorder)
{
	const size_t limit = recorder->flusher.output->max_pending_bytes;

	return is_memory_full(recorder) ||
	       (limit && op_collector_pending_bytes(recorder->pump.collector) >= limit);
}

/* Keep collecting meanwhile, within the memory budget. */
static int wait_for_output(struct op_recorder *recorder, struct op_error *err)
{
	struct op_window_output *output = recorder->flusher.output;
	const int64_t until = op_record_clock() + MAX_WAIT_FOR_OUTPUT;

	while (output->overrun && op_record_clock() < until) {
		output->work(output);
		op_collector_seal(recorder->pump.collector, is_memory_full(recorder));
		OP_TRY(op_pump_drain(&recorder->pump, err));
	}
	return 0;
}

static int flush(struct op_recorder *recorder, bool always, struct op_error *err)
{
	const struct op_notices *notices = &recorder->options.notices;
	struct op_error unasked;

	/* op_recorder_status() needs the error, even if the caller does not. */
	err = err ? err : &unasked;
	OP_TRY(wait_for_output(recorder, err));
	schedule_flush(recorder);
	OP_TRY(op_pump_drain(&recorder->pump, err));
	if (!recorder->sampling && !always)
		op_flusher_skip_to(&recorder->flusher, op_instant_now());
	count_cpu_times(recorder);
	count_event_times(recorder);
	int result = op_flusher_flush(&recorder->flusher, op_instant_now(), always, err);

	/* If the session was removed, the second attempt creates it again. */
	if (result == -ENOENT)
		result = op_flusher_flush(&recorder->flusher, op_instant_now(), always, err);
	if (result == 0 && recorder->write_failed)
		op_notify(notices, NULL, "the session can be written again");
	op_memory_budget_review(&recorder->budget);
	recorder->write_failed = result < 0;
	recorder->flusher.failed = result < 0;
	if (result < 0)
		recorder->write_error = *err;
	else
		recorder->last_flush = op_record_clock();
	return result;
}

int op_recorder_end_window(struct op_recorder *recorder, struct op_error *err)
{
	return flush(recorder, recorder->sampling, err);
}

int op_recorder_flush(struct op_recorder *recorder, struct op_error *err)
{
	OP_TRY(op_pump_await_names(&recorder->pump, op_record_clock() + DUMP_PATIENCE, err));
	return op_recorder_end_window(recorder, err);
}

int op_recorder_start(struct op_recorder *recorder, struct op_error *err)
{
	struct op_source *source = recorder->pump.source;

	if (recorder->sampling)
		return 0;
	/* Start the window now, so that it does not include the time spent paused. */
	op_flusher_skip_to(&recorder->flusher, op_instant_now());
	count_cpu_times(recorder);
	OP_TRY(source->enable(source, true, err));
	recorder->sampling = true;
	schedule_flush(recorder);
	return 0;
}

int op_recorder_pause(struct op_recorder *recorder, struct op_error *err)
{
	struct op_source *source = recorder->pump.source;
	bool was_sampling = recorder->sampling;

	OP_TRY(source->enable(source, false, err));
	count_cpu_times(recorder);
	recorder->sampling = false;
	OP_TRY(op_pump_await_names(&recorder->pump, op_record_clock() + PAUSE_PATIENCE, err));
	int result = flush(recorder, was_sampling, err);

	op_collector_forget_waits(recorder->pump.collector);
	return result;
}

/* When the next flush is due, on op_record_clock(); 0 means at once. */
static int64_t next_flush_time(const struct op_recorder *recorder)
{
	const int64_t left = op_flusher_time_left(&recorder->flusher, op_instant_now());
	const int64_t window_end = op_record_clock() + left;

	if (!left || (!recorder->write_failed && is_window_full(recorder)))
		return 0;
	return OP_MIN(recorder->flush_due, window_end);
}

static int flush_if_due(struct op_recorder *recorder, struct op_error *err)
{
	bool failed_before = recorder->write_failed;
	struct op_error failure;
	struct stat top;

	if (op_record_clock() < next_flush_time(recorder))
		return 0;
	/*
	 * The daemon stops if its session directory is removed, because its control socket was in
	 * there and opcontrol can no longer reach it. The recording of a command ends with the
	 * command.
	 */
	if (recorder->options.scope == OP_SCOPE_SYSTEM && recorder->session.options &&
	    fstat(recorder->session.top, &top) == 0 && !top.st_nlink)
		return op_fail(err, ENOENT, "%s has been removed", recorder->options.session_dir);
	if (flush(recorder, false, &failure) < 0 && !failed_before)
		op_notify(&recorder->options.notices,
			  "Counting goes on in memory, and the next flush tries again.", "%s",
			  failure.message);
	return 0;
}

int op_recorder_run(struct op_recorder *recorder, struct pollfd *fds, size_t count,
		    struct op_error *err)
{
	for (;;) {
		int64_t deadline = recorder->flusher.output->busy ? 0 : next_flush_time(recorder);
		int ready = op_pump_step(&recorder->pump, fds, count, deadline, err);

		if (ready < 0)
			return ready;
		/* The caller goes first, but never twice running, which would starve the flush. */
		recorder->put_off_work = ready && !recorder->put_off_work;
		if (recorder->put_off_work)
			return 0;
		if (recorder->flusher.output->busy)
			recorder->flusher.output->work(recorder->flusher.output);
		op_memory_budget_review(&recorder->budget);
		OP_TRY(flush_if_due(recorder, err));
		op_collector_seal(recorder->pump.collector, is_memory_full(recorder));
		if (ready)
			return 0;
		if (recorder->pump.source->finished)
			return 1;
	}
}

int op_recorder_reset(struct op_recorder *recorder, struct op_error *err)
{
	OP_TRY(op_pump_drain(&recorder->pump, err));
	OP_TRY(op_session_output_reset(&recorder->session, err));
	return op_recorder_open_session(recorder, recorder->session.top, err);
}

int op_recorder_save(struct op_recorder *recorder, const char *name, struct op_error *err)
{
	OP_TRY(op_recorder_flush(recorder, err));
	OP_TRY(op_session_output_rename(&recorder->session, name, err));
	return op_recorder_open_session(recorder, recorder->session.top, err);
}

/* A session with a budget is measured as the budget counts it. */
static uint64_t session_bytes(const struct op_session_output *session)
{
	if (!session->store)
		return 0;
	return session->options->max_size ? op_store_size(session->store) :
					    op_store_length(session->store);
}

struct op_recorder_status op_recorder_status(const struct op_recorder *recorder)
{
	const struct op_maps *maps = op_collector_maps(recorder->pump.collector);
	const struct op_session_output *session = &recorder->session;
	struct op_fates fates = recorder->flusher.total;

	op_fates_add(&fates, op_collector_fates(recorder->pump.collector));
	const struct op_event_fates total = op_fates_total(&fates);

	return (struct op_recorder_status){
		.backend = recorder->pump.source->name,
		.backend_reason = recorder->pump.source->reason,
		.sampling = recorder->sampling,
		.taken = total.taken,
		.stored = total.fates[OP_FATE_STORED],
		.idle = total.fates[OP_FATE_IDLE],
		.dropped = op_fates_dropped(&total),
		.lost = total.lost,
		.throttled = total.throttled,
		.flushes = recorder->flusher.flushes,
		.since_last_flush =
			recorder->last_flush ? op_record_clock() - recorder->last_flush : -1,
		.session_bytes = session_bytes(session),
		.processes = maps->processes.by_pid.len,
		.images = maps->images.all.len,
		.ended_at_exec = maps->ended_at_exec,
		.ended_tasks = maps->ended_tasks,
		.memory = recorder->budget.status,
		.compacting = session->compaction,
		.memory_is_full = is_memory_full(recorder),
		.compaction_error = session->compaction_failed ? &session->compaction_error : NULL,
		.write_error = recorder->write_failed ? &recorder->write_error : NULL,
	};
}
