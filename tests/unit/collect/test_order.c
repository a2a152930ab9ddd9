// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/core/order.h"
#include "libcollect/perf/channel.h"
#include "libcollect/recorder/live_lookup.h"
#include "tests/unit/collect/replay.h"

enum { RING_BYTES = 8192 };

/* A ring that the test fills as the kernel would. */
struct fake_cpu {
	struct perf_event_mmap_page control;
	uint64_t words[RING_BYTES / sizeof(uint64_t)];
	struct op_perf_scratch scratch;
	struct op_perf_channel *channel;
};

static struct fake_cpu *new_cpu(uint64_t position)
{
	const struct op_perf_layout layout = { PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
					       .period = PERIOD };
	struct fake_cpu *cpu = test_calloc(1, sizeof(*cpu));

	cpu->channel = op_perf_channel_create(&layout, 0, 0, &cpu->scratch);
	assert_non_null(cpu->channel);
	cpu->control.data_head = position;
	cpu->channel->ring = (struct op_perf_ring){ &cpu->control, (const uint8_t *)cpu->words,
						    RING_BYTES, position, position };
	return cpu;
}

static void free_cpu(struct fake_cpu *cpu)
{
	cpu->channel->ring.control = NULL;
	op_perf_channel_destroy(cpu->channel);
	test_free(cpu);
}

static void write_bytes(struct fake_cpu *cpu, const void *bytes, size_t len)
{
	for (size_t done = 0; done < len; done += sizeof(uint64_t)) {
		memcpy(&cpu->words[cpu->control.data_head % RING_BYTES / sizeof(uint64_t)],
		       (const uint8_t *)bytes + done, sizeof(uint64_t));
		cpu->control.data_head += sizeof(uint64_t);
	}
}

static void write_sample(struct fake_cpu *cpu, uint64_t time, uint32_t pid, uint64_t address)
{
	const struct {
		struct perf_event_header header;
		uint64_t address;
		uint32_t pid, tid;
		uint64_t time;
	} record = { { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sizeof(record) },
		     address,
		     pid,
		     pid,
		     time };

	write_bytes(cpu, &record, sizeof(record));
}

static void write_loss(struct fake_cpu *cpu, uint64_t time, uint64_t lost)
{
	const struct {
		struct perf_event_header header;
		uint64_t id, lost, task, time;
	} record = { { PERF_RECORD_LOST, 0, sizeof(record) }, 1, lost, 0, time };

	write_bytes(cpu, &record, sizeof(record));
}

static void arrive(struct op_order *order, uint64_t time, struct op_change change)
{
	struct op_error err;

	change.time = time;
	assert_ok(order->sink.put(&order->sink, &change, &err));
}

TEST(samples_meet_the_mappings_of_their_own_time)
{
	struct op_collector *collector = new_collector((struct op_collector_options){ 0 });
	struct fake_cpu *cpus[] = { new_cpu(0), new_cpu(RING_BYTES - 16) };
	struct op_stream *streams[] = { &cpus[0]->channel->stream, &cpus[1]->channel->stream };
	struct op_order order;
	struct op_error err;

	op_order_init(&order, collector);
	arrive(&order, 30, map_change(10, 0x5000, 0x6000, 0, "/none/second"));
	arrive(&order, 10, task_change(OP_CHANGE_EXEC, 10, 10, 0));
	arrive(&order, 11, map_change(10, 0x1000, 0x2000, 0, "/none/app"));
	arrive(&order, 12, map_change(10, 0x5000, 0x6000, 0, "/none/first"));
	write_sample(cpus[0], 35, 10, 0x5001);
	write_sample(cpus[0], 60, 10, 0x5002);
	write_sample(cpus[1], 20, 10, 0x5003);
	write_loss(cpus[1], 25, 9);
	write_sample(cpus[1], 40, 10, 0x5004);

	assert_ok(op_order_run(&order, streams, 2, 50, &err));
	assert_int_equal(collector->window.fates.events[0].lost, 9);
	assert_int_equal(cpus[0]->control.data_tail, 32);
	assert_flush(collector, "app second+1 x1\napp second+4 x1\napp first+3 x1\n");

	/* The sample beyond the horizon waited for a change that came late. */
	arrive(&order, 55, map_change(10, 0x5000, 0x6000, 0, "/none/third"));
	assert_ok(op_order_run(&order, streams, 2, 100, &err));
	assert_flush(collector, "app third+2 x1\n");

	op_order_deinit(&order);
	op_collector_destroy(collector);
	free_cpu(cpus[0]);
	free_cpu(cpus[1]);
}

static void write_copied(struct fake_cpu *cpu, uint64_t address, uint32_t version, uint32_t skipped)
{
	struct __attribute__((packed)) {
		struct perf_event_header header;
		uint64_t time;
		uint32_t size;
		struct op_bpf_record copied;
		uint32_t padding;
	} record = { { PERF_RECORD_SAMPLE, 0, sizeof(record) },
		     .copied = { OP_BPF_MAGIC, skipped, address, version, .walker = 1 } };

	write_bytes(cpu, &record, sizeof(record));
}

/* Returns the version in the sample's BPF record, or 0 if it has none. */
static uint32_t read_next(struct op_stream *stream, enum op_sample_kind kind, uint64_t weight)
{
	struct op_sample sample;

	assert_true(stream->next(stream, 100, &sample));
	assert_int_equal(sample.kind, kind);
	assert_int_equal(sample.weight, weight);
	return sample.copied ? sample.copied->version : 0;
}

TEST(a_bpf_record_goes_only_with_its_own_sample)
{
	struct fake_cpu *cpu = new_cpu(RING_BYTES - 16);
	struct op_stream *stream = &cpu->channel->stream;
	struct op_sample sample;

	cpu->control.data_tail = cpu->control.data_head;
	cpu->channel->copied = malloc(sizeof(struct op_bpf_record) + OP_BPF_MAX_FRAME_BYTES);
	/* The reader gets there before the kernel has written the sample, and then too early. */
	write_copied(cpu, 0x5000, 1, 0);
	assert_false(stream->next(stream, 100, &sample));
	write_sample(cpu, 10, 10, 0x5000);
	assert_false(stream->next(stream, 5, &sample));

	write_sample(cpu, 11, 10, 0x5000);
	write_copied(cpu, 0x5000, 2, 0);
	write_loss(cpu, 12, 1);
	write_sample(cpu, 13, 10, 0x5000);
	write_copied(cpu, 0x6000, 3, 0);
	write_sample(cpu, 14, 10, 0x5000);
	write_copied(cpu, 0x5000, 4, 7);
	write_sample(cpu, 15, 10, 0x5000);

	assert_int_equal(read_next(stream, OP_SAMPLE_USER, PERIOD), 1);
	assert_int_equal(read_next(stream, OP_SAMPLE_USER, PERIOD), 0);
	assert_int_equal(read_next(stream, OP_SAMPLE_LOST, 1), 0);
	assert_int_equal(read_next(stream, OP_SAMPLE_USER, PERIOD), 0);
	assert_int_equal(read_next(stream, OP_SAMPLE_USER, PERIOD), 0);
	assert_int_equal(read_next(stream, OP_SAMPLE_SKIPPED, 7), 0);
	assert_int_equal(read_next(stream, OP_SAMPLE_USER, PERIOD), 4);
	free_cpu(cpu);
}

TEST(a_full_ring_of_changes_is_a_loss_at_once)
{
	struct op_collector *collector = new_collector((struct op_collector_options){ 0 });
	struct fake_cpu *cpu = new_cpu(0);
	struct op_order order;
	struct op_error err;

	op_order_init(&order, collector);
	write_loss(cpu, 1, 0);
	assert_ok(op_perf_channel_read_changes(cpu->channel, &order.sink, &err));
	assert_false(order.lost_changes);
	for (uint64_t time = 2; time < 200; time++)
		write_loss(cpu, time, 0);
	assert_ok(op_perf_channel_read_changes(cpu->channel, &order.sink, &err));
	assert_true(order.lost_changes);
	assert_int_equal(order.queue.items[0].change.time, 199);

	op_order_deinit(&order);
	op_collector_destroy(collector);
	free_cpu(cpu);
}

/* Sample this process at @address while @waiting is queued. Does a lookup in /proc explain it? */
static bool is_explained_despite(struct op_change waiting, uint64_t address)
{
	struct op_live_lookup live;
	struct op_order order;

	op_live_lookup_init(&live, &order, &(struct op_source){ 0 }, NULL);
	struct op_collector *collector =
		new_collector((struct op_collector_options){ .lookup = &live.lookup });

	op_order_init(&order, collector);
	arrive(&order, 10, waiting);
	hit(collector, (uint32_t)getpid(), address);
	const bool explained = fate_count(collector, OP_FATE_STORED);

	op_order_deinit(&order);
	op_collector_destroy(collector);
	op_live_lookup_deinit(&live);
	return explained;
}

TEST(proc_explains_only_what_no_queued_change_brings_about)
{
	const uint32_t pid = (uint32_t)getpid(), other = pid + 1;
	const uint64_t code = (uintptr_t)new_cpu;

	assert_true(is_explained_despite(task_change(OP_CHANGE_EXEC, other, other, 0), code));
	assert_true(is_explained_despite(task_change(OP_CHANGE_FORK, pid, other, pid), code));
	assert_true(is_explained_despite(map_change(other, code, code + 1, 0, ""), code));
	assert_true(is_explained_despite(map_change(pid, 0x1000, 0x2000, 0, ""), code));
	assert_false(is_explained_despite(map_change(pid, code + 1, code + 2, 0, ""), code));
	assert_false(is_explained_despite(task_change(OP_CHANGE_EXEC, pid, pid, 0), code));
	assert_false(is_explained_despite(task_change(OP_CHANGE_FORK, pid, pid, other), code));
	assert_false(is_explained_despite(task_change(OP_CHANGE_LOST, 0, 0, 0), code));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(samples_meet_the_mappings_of_their_own_time),
		cmocka_unit_test(a_bpf_record_goes_only_with_its_own_sample),
		cmocka_unit_test(a_full_ring_of_changes_is_a_loss_at_once),
		cmocka_unit_test(proc_explains_only_what_no_queued_change_brings_about),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
