// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "libcollect/recorder/memory_budget.h"
#include "libcollect/recorder/recorder.h"
#include "libformat/window_index.h"
#include "libutil/cleanup.h"
#include "libutil/clock.h"
#include "tests/unit/unit.h"

struct totals {
	struct op_sink sink;
	uint64_t taken, stored, in_blocks;
	bool names_the_loop;
};

static int add_window(struct op_sink *sink, const struct op_window *window,
		      OP_UNUSED struct op_error *err)
{
	struct totals *totals = OP_CONTAINER_OF(sink, struct totals, sink);

	totals->taken += op_window_count(window, OP_COUNTER_TAKEN);
	totals->stored += op_window_count(window, OP_COUNTER_STORED);
	return 0;
}

static int add_names(struct op_sink *sink, const struct op_names *names,
		     OP_UNUSED struct op_error *err)
{
	for (size_t i = 0; i < names->len; i++)
		OP_CONTAINER_OF(sink, struct totals, sink)->names_the_loop |=
			!strcmp(names->items[i].name, "burn_300_ms");
	return 0;
}

static int add_block(struct op_sink *sink, const struct op_block *block,
		     OP_UNUSED struct op_error *err)
{
	for (size_t i = 0; block->kind != OP_BLOCK_PROCESSES && i < block->series_count; i++) {
		for (size_t j = 0; j < block->series[i].len; j++)
			OP_CONTAINER_OF(sink, struct totals, sink)->in_blocks +=
				block->series[i].entries[j].count;
	}
	return 0;
}

static __attribute__((noinline)) void burn_300_ms(void)
{
	const int64_t end = op_now(CLOCK_THREAD_CPUTIME_ID) + 300 * OP_NS_PER_MS;

	while (op_now(CLOCK_THREAD_CPUTIME_ID) < end) {
		for (volatile int i = 0; i < 1000000; i++)
			continue;
	}
}

static bool machine_has_perf_event(void)
{
	struct perf_event_attr attr = { PERF_TYPE_SOFTWARE, sizeof(attr), .exclude_kernel = 1 };
	OP_AUTO_CLOSE int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	return fd >= 0;
}

TEST(a_recorder_needs_only_a_sink_for_its_output)
{
	struct totals totals = {
		.sink = { .window = add_window, .names = add_names, .block = add_block }
	};
	struct op_window_output output = { .sink = &totals.sink };
	struct op_recorder *recorder;
	struct op_event_spec timer;
	struct op_error err;

	if (!machine_has_perf_event())
		skip();
	assert_ok(op_event_parse("TIMER", &err, &timer));
	const struct op_recorder_options options = {
		.backend = OP_BACKEND_PERF,
		.scope = OP_SCOPE_PROCESS,
		.pid = getpid(),
		.events = &timer,
		.event_count = 1,
		.frequency = 1000,
		.flush_interval = 60,
	};

	assert_ok(op_recorder_create(&options, &err, &recorder));
	op_recorder_begin_run(recorder, &output);
	assert_ok(op_recorder_start(recorder, &err));
	burn_300_ms();
	assert_ok(op_recorder_pause(recorder, &err));
	op_recorder_destroy(recorder);

	assert_true(totals.taken > 100);
	assert_int_equal(totals.stored, totals.taken);
	assert_int_equal(totals.in_blocks, totals.taken);
	assert_true(totals.names_the_loop);
}

TEST(the_budget_stops_asking_for_a_flush_as_soon_as_the_counts_are_gone)
{
	struct op_recorder_options options = { .max_rss = 256 << 20 };
	const struct op_source source = { 0 };
	struct op_memory_budget budget = { 0 };
	struct op_collector *collector;
	struct op_error err;

	assert_ok(op_collector_create(&(struct op_collector_options){ 0 }, &err, &collector));
	assert_ok(op_memory_budget_init(&budget, &options, &err));
	assert_ok(op_memory_budget_attach(&budget, &source, collector, &err));
	op_memory_budget_review(&budget);

	/* This is what was measured before the flush: large counts, but much room for the rest. */
	budget.tables.counts = budget.tables.flush_work = budget.status.limit / 4;
	budget.status.used += budget.tables.counts;
	assert_true(op_memory_budget_needs_flush(&budget));
	op_memory_budget_review(&budget);
	assert_false(op_memory_budget_needs_flush(&budget));

	op_collector_destroy(collector);
	op_memory_budget_deinit(&budget);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_recorder_needs_only_a_sink_for_its_output),
		cmocka_unit_test(
			the_budget_stops_asking_for_a_flush_as_soon_as_the_counts_are_gone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
