// SPDX-License-Identifier: GPL-2.0-or-later
/* OFF_CPU when records are lost, from made-up rings. Times are in ms, and a sample is one. */
#include "libcollect/perf/channel.h"
#include "libutil/cleanup.h"
#include "libutil/clock.h"
#include "tests/unit/collect/replay.h"

enum { THREAD = 10, OTHER = 11, RING_BYTES = 1024 };
enum ring_name { CPU_0, CPU_1, WAKEUPS, RINGS };
enum {
	RESUMES = 0,
	BLOCKS = PERF_RECORD_MISC_SWITCH_OUT,
	IS_PREEMPTED = BLOCKS | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT,
};

struct world {
	struct op_collector *collector;
	struct op_perf_channel *channels[RINGS];
	struct perf_event_mmap_page pages[RINGS];
	uint64_t data[RINGS][RING_BYTES / sizeof(uint64_t)];
	struct op_perf_scratch scratch;
};

static void world_init(struct world *world)
{
	*world = (struct world){ .collector = new_collector((struct op_collector_options){ 0 }) };
	start_program(world->collector, THREAD, "/none/app");
	for (int i = 0; i < RINGS; i++) {
		const struct op_perf_layout layout = {
			.sample_type = OP_PERF_PLAIN_FIELDS,
			.period = OP_NS_PER_MS,
			.switches = i == WAKEUPS ? OP_SWITCHES_WAKEUPS : OP_SWITCHES_ONLY,
		};

		world->channels[i] = op_perf_channel_create(&layout, 0, 0, &world->scratch);
		world->channels[i]->ring =
			(struct op_perf_ring){ &world->pages[i], (const uint8_t *)world->data[i],
					       .size = RING_BYTES };
	}
}

static void world_deinit(struct world *world)
{
	for (int i = 0; i < RINGS; i++) {
		world->channels[i]->ring = (struct op_perf_ring){ 0 };
		op_perf_channel_destroy(world->channels[i]);
	}
	op_collector_destroy(world->collector);
}

static void put(struct world *world, enum ring_name ring, uint32_t type, uint16_t misc,
		const void *body, size_t size)
{
	const struct perf_event_header header = { type, misc, (uint16_t)(sizeof(header) + size) };
	uint8_t *at = (uint8_t *)world->data[ring] + world->pages[ring].data_head;

	world->pages[ring].data_head += header.size;
	assert_true(world->pages[ring].data_head <= RING_BYTES);
	memcpy(at, &header, sizeof(header));
	memcpy(at + sizeof(header), body, size);
}

struct stamp {
	uint32_t pid, tid;
	uint64_t time;
};

static void switches(struct world *world, enum ring_name ring, uint64_t ms, uint32_t tid,
		     uint16_t how)
{
	const struct stamp body = { tid, tid, ms * OP_NS_PER_MS };

	put(world, ring, PERF_RECORD_SWITCH, how, &body, sizeof(body));
}

static void wake(struct world *world, uint64_t ms, uint32_t tid)
{
	const struct {
		struct stamp stamp;
		uint32_t size, tid;
	} body = { { .time = ms * OP_NS_PER_MS }, sizeof(tid), tid };

	put(world, WAKEUPS, PERF_RECORD_SAMPLE, 0, &body, sizeof(body));
}

/* Another thread's record, then a loss, which the kernel reports when it is over. */
static void lose(struct world *world, enum ring_name ring, uint64_t from_ms, uint64_t to_ms)
{
	const struct {
		uint64_t id, count;
		struct stamp stamp;
	} body = { 0, 7, { .time = to_ms * OP_NS_PER_MS } };

	if (ring == WAKEUPS)
		wake(world, from_ms, OTHER);
	else if (from_ms)
		switches(world, ring, from_ms, OTHER, RESUMES);
	put(world, ring, PERF_RECORD_LOST, 0, &body, sizeof(body));
}

static uint64_t waited_by(struct world *world, uint64_t ms)
{
	struct op_sample sample;

	for (int i = 0; i < RINGS; i++) {
		struct op_stream *stream = &world->channels[i]->stream;

		while (stream->next(stream, ms * OP_NS_PER_MS, &sample))
			op_collector_sample(world->collector, &sample);
	}
	op_collector_count_ended_waits(world->collector);
	op_collector_count_open_waits(world->collector, ms * OP_NS_PER_MS);
	return fate_count(world->collector, OP_FATE_STORED);
}

#define WORLD(name) \
	OP_AUTO(world_deinit) struct world name; \
	world_init(&(name))

TEST(without_wakeups_a_wait_counts_up_to_the_loss)
{
	WORLD(world);

	switches(&world, CPU_0, 10, THREAD, BLOCKS);
	lose(&world, CPU_1, 30, 50);
	switches(&world, CPU_0, 40, THREAD, BLOCKS);
	switches(&world, CPU_0, 60, THREAD, RESUMES);
	switches(&world, CPU_0, 70, THREAD, BLOCKS);
	/* Before the loss is reported, and after. */
	assert_int_equal(waited_by(&world, 35), 20);
	assert_int_equal(waited_by(&world, 100), 20 + 30);
	assert_int_equal(world.collector->window.fates.events[0].lost, 7);
}

TEST(a_thread_that_nothing_woke_waits_through_a_loss)
{
	WORLD(world);

	wake(&world, 1, OTHER);
	switches(&world, CPU_0, 10, THREAD, BLOCKS);
	lose(&world, CPU_0, 30, 50);
	wake(&world, 80, THREAD);
	switches(&world, CPU_0, 90, THREAD, RESUMES);
	assert_int_equal(waited_by(&world, 100), 80);
}

TEST(a_thread_that_could_run_may_have)
{
	WORLD(world);

	switches(&world, CPU_0, 10, THREAD, IS_PREEMPTED);
	lose(&world, CPU_1, 30, 50);
	switches(&world, CPU_0, 40, THREAD, BLOCKS);
	wake(&world, 45, THREAD);
	switches(&world, CPU_0, 90, THREAD, RESUMES);
	assert_int_equal(waited_by(&world, 100), 20 + 5);
}

TEST(a_stop_just_before_a_loss_may_be_a_preemption)
{
	WORLD(world);

	wake(&world, 1, OTHER);
	switches(&world, CPU_0, 10, THREAD, BLOCKS);
	lose(&world, CPU_0, 0, 50);
	assert_int_equal(waited_by(&world, 100), 0);
}

TEST(lost_wakeups_end_a_wait_only_with_lost_switches)
{
	static const struct {
		uint64_t wakeups_from, switches_from, waited;
	} cases[] = { { 20, 200, 90 }, { 20, 60, 50 }, { 40, 30, 30 }, { 60, 20, 90 } };

	for (size_t i = 0; i < OP_COUNT_OF(cases); i++) {
		WORLD(world);

		switches(&world, CPU_0, 10, THREAD, BLOCKS);
		lose(&world, WAKEUPS, cases[i].wakeups_from, cases[i].wakeups_from + 20);
		lose(&world, CPU_1, cases[i].switches_from, cases[i].switches_from + 20);
		assert_int_equal(waited_by(&world, 100), cases[i].waited);
	}
}

TEST(a_loss_that_no_record_follows_is_found_in_the_counter)
{
	WORLD(world);
	const uint64_t reading[] = { 0, 0, 0, 7 };
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	assert_int_equal(write(ends[1], reading, sizeof(reading)), sizeof(reading));
	close(ends[1]);
	assert_true(op_array_push(&world.channels[CPU_1]->fds, ends[0]));
	world.channels[CPU_1]->counts_losses = true;
	switches(&world, CPU_0, 10, THREAD, BLOCKS);
	for (uint64_t ms = 21; ms <= 60; ms++)
		switches(&world, CPU_1, ms, OTHER, RESUMES);
	assert_int_equal(waited_by(&world, 50), 40);
	assert_int_equal(waited_by(&world, 100), 50);
	assert_int_equal(world.collector->window.fates.events[0].lost, 7);
}

/* The thread stops in a new cgroup for each window, as the workers of a busy container host do. */
TEST(a_flush_keeps_only_the_labels_of_open_waits)
{
	struct op_collector *collector = new_collector((struct op_collector_options){ 0 });
	struct op_window_counts *window = &collector->window;

	start_program(collector, THREAD, "/none/app");
	struct op_image_path *app = op_processes_find(&collector->maps.processes, THREAD)->app;
	const struct op_live_frame frame = { app, 0 };
	struct op_short_text name;

	for (uint64_t ms = 1; ms <= 1000; ms++) {
		const struct op_sample stop = { OP_SAMPLE_STOPPED, .tid = THREAD,
						.time = ms * OP_NS_PER_MS, .weight = OP_NS_PER_MS };
		struct op_hit where = { { app, .app = app }, &frame, .depth = 1 };

		name = op_format_count(ms);
		assert_true(op_extra_labels_add(&window->extra_labels,
						(struct op_label){ OP_LABEL_CGROUP, name.text },
						&where.key.extra));
		assert_true(op_waits_stop(&collector->waits, &stop, &where, OP_FATE_STORED));
		op_collector_count_ended_waits(collector);
		op_collector_clear(collector);
	}
	assert_int_equal(op_dict_len(&collector->waits.label_values), 1);

	struct op_label labels[OP_MAX_EXTRA_LABELS];

	op_collector_count_open_waits(collector, 1005 * OP_NS_PER_MS);
	assert_int_equal(fate_count(collector, OP_FATE_STORED), 5);
	assert_int_equal(op_extra_labels_list(&window->extra_labels,
					      op_series_key_of(window->last_series)->extra, labels),
			 2);
	assert_string_equal(labels[1].value, name.text);
	op_collector_destroy(collector);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(without_wakeups_a_wait_counts_up_to_the_loss),
		cmocka_unit_test(a_thread_that_nothing_woke_waits_through_a_loss),
		cmocka_unit_test(a_thread_that_could_run_may_have),
		cmocka_unit_test(a_stop_just_before_a_loss_may_be_a_preemption),
		cmocka_unit_test(lost_wakeups_end_a_wait_only_with_lost_switches),
		cmocka_unit_test(a_loss_that_no_record_follows_is_found_in_the_counter),
		cmocka_unit_test(a_flush_keeps_only_the_labels_of_open_waits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
