// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcount/counting.h"

#include <signal.h>
#include <sys/resource.h>

#include "libcount/trace.h"
#include "libmachine/machine.h"
#include "libmachine/perf_open.h"

enum { ATTACH_ATTEMPTS = 100, ANY = -1 };

struct task {
	pid_t tid; /* ANY when whole CPUs are counted */
	struct op_meter *meters; /* by CPU, then by measure */
};

struct op_counting {
	struct op_counting_options options;
	op_ids cpus; /* the CPUs to count on, or the single entry ANY */
	OP_ARRAY(struct task) tasks;
	op_count_rows rows; /* counts that were read but not yet collected, sorted */
	bool traces;
	bool active; /* whether new tasks get counters */
	bool stopped;
	bool probed[]; /* for each measure, whether any task has had a counter for it */
};

static size_t meters_per_task(const struct op_counting *counting)
{
	return counting->cpus.len * counting->options.measure_count;
}

static struct task *find_task(const struct op_counting *counting, pid_t tid)
{
	for (size_t i = 0; i < counting->tasks.len; i++) {
		if (counting->tasks.items[i].tid == tid)
			return &counting->tasks.items[i];
	}
	return NULL;
}

/* ---- Rows ---- */

static int compare_rows(const struct op_count_row *a, const struct op_count_row *b)
{
	if (a->tid != b->tid)
		return a->tid < b->tid ? -1 : 1;
	if (a->cpu != b->cpu)
		return a->cpu < b->cpu ? -1 : 1;
	return (a->measure > b->measure) - (a->measure < b->measure);
}

/*
 * Find or insert the row for @key, or return NULL if memory runs out. Keys mostly come in order, so
 * the search starts at the end.
 */
static struct op_count_row *row_for(op_count_rows *rows, struct op_count_row key)
{
	size_t at = rows->len;

	while (at && compare_rows(&rows->items[at - 1], &key) > 0)
		at--;
	if (at && compare_rows(&rows->items[at - 1], &key) == 0)
		return &rows->items[at - 1];
	if (!op_array_reserve(rows, rows->len + 1))
		return NULL;
	memmove(&rows->items[at + 1], &rows->items[at], (rows->len++ - at) * sizeof(key));
	rows->items[at] = key;
	return &rows->items[at];
}

static int read_task(struct op_counting *counting, const struct task *task, struct op_error *err)
{
	const struct op_counting_options *options = &counting->options;

	for (size_t i = 0; i < meters_per_task(counting); i++) {
		const int cpu = (int)counting->cpus.items[i / options->measure_count];
		const struct op_count_row key = { .tid = options->separate_thread ? task->tid : ANY,
						  .cpu = options->separate_cpu ? cpu : ANY,
						  .measure = i % options->measure_count };
		struct op_count_row *row = row_for(&counting->rows, key);

		if (!row)
			return op_fail_memory(err);
		OP_TRY(op_meter_collect(&task->meters[i], err, &row->reading));
	}
	return 0;
}

int op_counting_collect(struct op_counting *counting, struct op_error *err, op_count_rows *rows)
{
	for (size_t i = 0; i < counting->tasks.len; i++)
		OP_TRY(read_task(counting, &counting->tasks.items[i], err));
	*rows = counting->rows;
	counting->rows = (op_count_rows){ 0 };
	return 0;
}

/* ---- Tasks ---- */

static bool depends_on_program(const struct op_measure *measure)
{
	for (size_t i = 0; i < measure->points.len; i++) {
		if (measure->points.items[i].in_program)
			return true;
	}
	return false;
}

/* Open @task's counters. If the task ends meanwhile, it keeps those that were opened. */
static int open_meters(struct op_counting *counting, const struct task *task, bool after_exec,
		       struct op_error *err)
{
	const struct op_counting_options *options = &counting->options;

	for (size_t i = 0; i < meters_per_task(counting); i++) {
		const struct op_measure *measure = &options->measures[i % options->measure_count];
		const struct op_meter_place place = {
			.tid = task->tid,
			.cpu = (int)counting->cpus.items[i / options->measure_count],
			.inherit = !counting->traces && (options->scope == OP_COUNT_COMMAND ||
							 options->scope == OP_COUNT_PROCESSES),
			.from_exec = !counting->traces && options->scope == OP_COUNT_COMMAND,
		};

		if (after_exec && !depends_on_program(measure))
			continue;
		op_meter_close(&task->meters[i]);
		int result = op_meter_open(&task->meters[i], measure, place, err);

		counting->probed[i % options->measure_count] |= task->meters[i].fds.len > 0;
		if (result != -ESRCH)
			OP_TRY(result);
	}
	return 0;
}

static int add_task(struct op_counting *counting, pid_t tid, struct op_error *err)
{
	const struct task task = { tid, calloc(meters_per_task(counting), sizeof(*task.meters)) };

	if (!task.meters || !op_array_push(&counting->tasks, task)) {
		free(task.meters);
		return op_fail_memory(err);
	}
	return open_meters(counting, &task, false, err);
}

static void drop_task(struct op_counting *counting, struct task *task)
{
	for (size_t i = 0; i < meters_per_task(counting); i++)
		op_meter_close(&task->meters[i]);
	free(task->meters);
	*task = counting->tasks.items[--counting->tasks.len];
}

static void drop_tasks(struct op_counting *counting)
{
	while (counting->tasks.len)
		drop_task(counting, &counting->tasks.items[counting->tasks.len - 1]);
}

static int finish_task(struct op_counting *counting, pid_t tid, struct op_error *err)
{
	struct task *task = find_task(counting, tid);

	if (task) {
		OP_TRY(read_task(counting, task, err));
		drop_task(counting, task);
	}
	return 0;
}

/* Reopen a task's probes after an exec, which changes its program or that program's address. */
static int follow_exec(struct op_counting *counting, const struct op_trace_report *report,
		       struct op_error *err)
{
	if (report->former_tid != report->tid)
		OP_TRY(finish_task(counting, report->tid, err));
	struct task *task = find_task(counting, report->former_tid);

	counting->active = true;
	if (!task)
		return add_task(counting, report->tid, err);
	OP_TRY(read_task(counting, task, err));
	task->tid = report->tid;
	return open_meters(counting, task, true, err);
}

static int follow(struct op_counting *counting, const struct op_trace_report *report,
		  struct op_error *err)
{
	if (!counting->traces || counting->stopped)
		return 0;
	if (report->change == OP_TRACE_ENDED)
		return finish_task(counting, report->tid, err);
	if (report->change == OP_TRACE_EXECED)
		return follow_exec(counting, report, err);
	if (counting->active && !find_task(counting, report->tid))
		return add_task(counting, report->tid, err);
	return 0;
}

int op_counting_serve(struct op_counting *counting, struct op_error *err,
		      struct op_command_end *end)
{
	const struct op_counting_options *options = &counting->options;
	struct op_trace_report report;

	if (!op_trace_next(&report))
		return OP_SERVED_NOTHING;
	const int result = follow(counting, &report, err);

	op_trace_resume(&report);
	if (result < 0)
		return result;
	*end = (struct op_command_end){ report.status, report.usage };
	if (options->scope == OP_COUNT_COMMAND && report.change == OP_TRACE_ENDED &&
	    report.tid == (pid_t)options->ids->items[0])
		return OP_SERVED_COMMANDS_END;
	return OP_SERVED_A_TASK;
}

/* ---- Starting ---- */

static int list_named_threads(const struct op_counting_options *options, struct op_error *err,
			      op_ids *tids)
{
	for (size_t i = 0; i < options->ids->len; i++) {
		if (options->scope == OP_COUNT_PROCESSES)
			OP_TRY(op_proc_list_threads(options->ids->items[i], err, tids));
		else if (!op_array_push(tids, options->ids->items[i]))
			return op_fail_memory(err);
	}
	return 0;
}

/** Open counters for the threads that have none. Returns 1 if there were any such threads. */
static int attach_missing(struct op_counting *counting, struct op_error *err)
{
	OP_AUTO(op_array_deinit_at) op_ids tids = { 0 };
	const bool descendants = counting->options.scope == OP_COUNT_PROCESSES;
	int found = 0;

	OP_TRY(list_named_threads(&counting->options, err, &tids));
	for (size_t i = 0; i < tids.len; i++) {
		const pid_t tid = (pid_t)tids.items[i];

		if (find_task(counting, tid))
			continue;
		int result = counting->traces ? op_trace_attach(tid, descendants, err) : 0;

		if (result == -ESRCH)
			continue;
		OP_TRY(result);
		OP_TRY(add_task(counting, tid, err));
		found = 1;
	}
	return found;
}

static int attach(struct op_counting *counting, struct op_error *err)
{
	const op_ids *ids = counting->options.ids;

	for (size_t i = 0; i < ids->len; i++) {
		if (kill((pid_t)ids->items[i], 0) < 0 && errno == ESRCH)
			return op_perf_explain(ESRCH, "count", "", (pid_t)ids->items[i], err);
	}
	counting->active = true;
	for (int attempt = 0; attempt < ATTACH_ATTEMPTS; attempt++) {
		/*
		 * A new thread may or may not have inherited counters. Without tracing, start over
		 * so that none is counted twice.
		 */
		if (!counting->traces)
			drop_tasks(counting);
		OP_TRY(attach_missing(counting, err));
		int result = attach_missing(counting, err);

		if (result <= 0)
			return result;
	}
	return op_hint(err, op_fail(err, EBUSY, "threads start too fast to attach to them all"),
		       "Try again, or give the program as a command.");
}

static int choose_cpus(struct op_counting *counting, struct op_error *err)
{
	const struct op_counting_options *options = &counting->options;

	if (options->scope != OP_COUNT_CPUS && options->separate_cpu)
		return op_machine_online_cpus(err, &counting->cpus);
	if (options->scope != OP_COUNT_CPUS)
		return op_array_push(&counting->cpus, (uint32_t)ANY) ? 0 : op_fail_memory(err);
	for (size_t i = 0; i < options->ids->len; i++) {
		if (!op_array_push(&counting->cpus, options->ids->items[i]))
			return op_fail_memory(err);
	}
	return 0;
}

int op_counting_start(const struct op_counting_options *options, struct op_error *err,
		      struct op_counting **ret)
{
	OP_AUTO(op_counting_destroy_at) struct op_counting *counting =
		calloc(1, sizeof(*counting) + options->measure_count * sizeof(bool));
	struct rlimit files;

	if (!counting)
		return op_fail_memory(err);
	counting->options = *options;
	counting->traces = options->scope == OP_COUNT_COMMAND && options->separate_thread;
	for (size_t i = 0; i < options->measure_count; i++)
		counting->traces |= options->measures[i].kind != OP_MEASURE_EVENT;
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	OP_TRY(choose_cpus(counting, err));
	if (options->scope == OP_COUNT_CPUS)
		OP_TRY(add_task(counting, ANY, err));
	else if (options->scope != OP_COUNT_COMMAND)
		OP_TRY(attach(counting, err));
	else if (counting->traces)
		OP_TRY(op_trace_attach((pid_t)options->ids->items[0], true, err));
	else
		OP_TRY(add_task(counting, (pid_t)options->ids->items[0], err));
	*ret = OP_TAKE(counting);
	return 0;
}

/* ---- Ending ---- */

bool op_counting_tasks_ended(const struct op_counting *counting)
{
	OP_AUTO(op_array_deinit_at) op_ids tids = { 0 };

	if (counting->options.scope == OP_COUNT_CPUS ||
	    list_named_threads(&counting->options, NULL, &tids) < 0)
		return false;
	for (size_t i = 0; i < tids.len; i++) {
		if (!op_task_has_ended((pid_t)tids.items[i]))
			return false;
	}
	return true;
}

void op_counting_warn_if_low(const struct op_counting *counting, const struct op_notices *notices)
{
	for (size_t i = 0; i < counting->options.measure_count; i++)
		op_measure_warn_if_low(&counting->options.measures[i], counting->probed[i],
				       notices);
}

void op_counting_stop(struct op_counting *counting)
{
	drop_tasks(counting);
	counting->stopped = true;
}

void op_counting_destroy(struct op_counting *counting)
{
	if (!counting)
		return;
	drop_tasks(counting);
	op_array_deinit(&counting->tasks);
	op_array_deinit(&counting->cpus);
	op_array_deinit(&counting->rows);
	free(counting);
}
