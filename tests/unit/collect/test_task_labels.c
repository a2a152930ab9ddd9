// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/check.h"
#include "tests/unit/collect/replay.h"

enum { PID = 10, FREE_NAMES = 128 };

#define HOUR ((uint64_t)3600 * OP_NS_PER_SECOND)

/* A window's samples by "THREAD/PROCESS", and its totals by "PID NAME" or "rest". */
struct window {
	struct op_sink sink;
	struct op_dict samples, totals;
};

static void add_to(struct op_dict *counts, const char *first, const char *between,
		   const char *second, const struct op_series *series)
{
	char key[64];

	snprintf(key, sizeof(key), "%s%s%s", first, between, second);
	counts->value_size = sizeof(uint64_t);
	uint64_t *count = op_dict_add(counts, key, strlen(key), NULL);
	const struct op_tally tally = op_entries_tally(series->entries, series->len);

	assert_int_equal(tally.weight, tally.count * PERIOD);
	*count += tally.count;
}

static int take_block(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	struct window *window = OP_CONTAINER_OF(sink, struct window, sink);

	for (const struct op_series *series = block->series;
	     series < block->series + block->series_count; series++) {
		const char *pid = op_labels_get(series->labels, OP_LABEL_TGID);
		const char *process = op_labels_process(series->labels);

		if (block->kind != OP_BLOCK_PROCESSES)
			add_to(&window->samples, op_labels_get(series->labels, OP_LABEL_THREAD),
			       "/", process, series);
		else
			add_to(&window->totals, pid ?: "rest", pid ? " " : "", process ?: "",
			       series);
		for (const struct op_series *other = block->series; other < series; other++)
			assert_int_not_equal(op_compare_labels(&other->labels, &series->labels), 0);
	}
	return op_check_block(block, err);
}

static uint64_t count_of(const struct op_dict *counts, const char *key)
{
	const uint64_t *count = op_dict_find(counts, key, strlen(key));

	return count ? *count : 0;
}

static uint64_t sum_of(const struct op_dict *counts)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < op_dict_len(counts); i++)
		sum += *(const uint64_t *)op_dict_at(counts, i);
	return sum;
}

static void window_deinit(struct window *window)
{
	op_dict_deinit(&window->samples);
	op_dict_deinit(&window->totals);
}

static void flush(struct op_collector *collector, struct window *window)
{
	const struct op_run run = replay_run();
	struct op_error err;

	window_deinit(window);
	window->sink.block = take_block;
	assert_ok(op_collector_emit(collector, &run, (struct op_range){ 0 }, &window->sink, &err));
	assert_int_equal(sum_of(&window->samples), fate_count(collector, OP_FATE_STORED));
	assert_int_equal(sum_of(&window->totals), fate_count(collector, OP_FATE_STORED));
	op_collector_clear(collector);
}

static void rename_thread(struct op_collector *collector, uint32_t pid, uint32_t tid,
			  const char *name)
{
	struct op_change change = task_change(OP_CHANGE_NAME, pid, tid, 0);

	strncpy(change.name.text, name, OP_THREAD_NAME_MAX);
	apply(collector, change);
}

static void fork_from(struct op_collector *collector, uint32_t parent_tid, uint32_t pid,
		      uint32_t tid)
{
	struct op_change change = task_change(OP_CHANGE_FORK, pid, tid, PID);

	change.parent_tid = parent_tid;
	apply(collector, change);
}

static void run_thread(struct op_collector *collector, uint32_t pid, uint32_t tid, int samples,
		       uint64_t time)
{
	struct op_sample sample = sample_at(pid, 0x1100);

	sample.tid = tid;
	sample.time = time;
	while (samples--)
		op_collector_sample(collector, &sample);
}

static struct op_collector *start_server(void)
{
	struct op_collector *collector =
		new_collector((struct op_collector_options){ .names_threads = true });

	start_program(collector, PID, "/bin/server");
	rename_thread(collector, PID, PID, "server");
	return collector;
}

static void names_follow_forks_and_renamings(OP_UNUSED void **state)
{
	struct op_collector *collector = start_server();
	OP_AUTO(window_deinit) struct window window = { 0 };

	fork_from(collector, PID, PID, 11);
	run_thread(collector, PID, 11, 2, 0);
	rename_thread(collector, PID, 11, "worker");
	run_thread(collector, PID, 11, 3, 0);
	run_thread(collector, PID, PID, 5, 0);
	run_thread(collector, PID, 11, 4, 0);
	fork_from(collector, 11, 20, 20);
	run_thread(collector, 20, 20, 6, 0);
	run_thread(collector, PID, 99, 1, 0);
	flush(collector, &window);
	assert_int_equal(count_of(&window.samples, "server/server"), 7);
	assert_int_equal(count_of(&window.samples, "worker/server"), 7);
	assert_int_equal(count_of(&window.samples, "worker/worker"), 6);
	assert_int_equal(count_of(&window.samples, "[unknown]/server"), 1);
	assert_int_equal(count_of(&window.totals, "10 server"), 15);
	assert_int_equal(count_of(&window.totals, "20 worker"), 6);
	op_collector_destroy(collector);
}

static void flood(struct op_collector *collector, int window, uint64_t time)
{
	for (int i = 0; i < 5000; i++) {
		char name[32];

		snprintf(name, sizeof(name), "job-%d-%d", window, i);
		rename_thread(collector, PID, 11, name);
		run_thread(collector, PID, 11, 1, time);
	}
}

static void a_flood_of_names_is_bounded_and_a_busy_one_gets_through(OP_UNUSED void **state)
{
	struct op_collector *collector = start_server();
	OP_AUTO(window_deinit) struct window window = { 0 };

	flood(collector, 0, 0);
	flush(collector, &window);
	assert_int_equal(count_of(&window.samples, "[other]/server"), 5000 - FREE_NAMES);

	flood(collector, 1, 1);
	rename_thread(collector, PID, 12, "busy");
	run_thread(collector, PID, 12, 100, 1);
	rename_thread(collector, PID, 13, OP_OTHER_NAMES);
	run_thread(collector, PID, 13, 7, 1);
	start_program(collector, 30, "/bin/sh");
	rename_thread(collector, 30, 30, "brief.sh");
	run_thread(collector, 30, 30, 1, 1);
	flush(collector, &window);
	assert_int_equal(op_dict_len(&window.samples), 3);
	assert_int_equal(count_of(&window.samples, "busy/server"), 99);
	assert_int_equal(count_of(&window.samples, "brief.sh/brief.sh"), 1);

	run_thread(collector, PID, 12, 1, 2 * HOUR);
	flush(collector, &window);
	flood(collector, 2, 2 * HOUR);
	flush(collector, &window);
	assert_int_equal(count_of(&window.samples, "[other]/server"), 5000 - (FREE_NAMES - 1));
	op_collector_destroy(collector);
}

static void a_heavy_process_keeps_its_total_among_thousands(OP_UNUSED void **state)
{
	struct op_collector *collector = start_server();
	OP_AUTO(window_deinit) struct window window = { 0 };

	for (uint32_t pid = 100; pid < 20000; pid++) {
		fork_from(collector, PID, pid, pid);
		run_thread(collector, pid, pid, pid == 15000 ? 50 : 1, 0);
		run_thread(collector, PID, PID, 1, 0);
		apply(collector, task_change(OP_CHANGE_EXIT, pid, pid, 0));
		if (pid % 1000 == 0)
			op_collector_reap(collector, HOUR);
	}
	assert_in_range(collector->tasks.threads.by_tid.len, 1, 2000);
	flush(collector, &window);
	assert_int_equal(op_dict_len(&window.totals), 128 + 1);
	assert_int_equal(count_of(&window.totals, "10 server"), 19900);
	assert_int_equal(count_of(&window.totals, "15000 server"), 50);
	op_collector_destroy(collector);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_follow_forks_and_renamings),
		cmocka_unit_test(a_flood_of_names_is_bounded_and_a_busy_one_gets_through),
		cmocka_unit_test(a_heavy_process_keeps_its_total_among_thousands),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
