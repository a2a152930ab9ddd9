// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * hot_path CPUS: prints the CPU nanoseconds that a sample takes from a perf_event ring to its
 * count. The records are shaped like a minute of mix.sh at 10 kHz: 1.2 million samples on about
 * 100,000 addresses, a sixth of them in the kernel, with a new mapping every 500.
 */
#include <stdio.h>

#include "libcollect/core/internal.h"
#include "libcollect/core/order.h"
#include "libcollect/perf/channel.h"
#include "libutil/clock.h"
#include "tests/unit/collect/made_up.h"

enum {
	SAMPLES = 1200000,
	SAMPLES_A_ROUND = 2000,
	SAMPLES_A_CHANGE = 500,
	TIME_SLICE = 30, /* samples */
	PROCESSES = 8,
	LIBRARIES = 12,
	MAX_CPUS = 256,
	RING_BYTES = 1 << 16,
};

#define LIBRARY_BASE UINT64_C(0x7f0000000000)
#define LIBRARY_SIZE (UINT64_C(1) << 24)

struct cpu {
	struct perf_event_mmap_page control;
	uint64_t words[RING_BYTES / sizeof(uint64_t)];
	struct op_perf_channel *channel;
};

static struct cpu cpus[MAX_CPUS];
static struct op_stream *streams[MAX_CPUS];
static struct op_perf_scratch scratch;

static void check(bool done)
{
	if (!done) {
		fputs("hot_path: the replay failed\n", stderr);
		exit(1);
	}
}

static void queue(struct op_order *order, uint64_t time, struct op_change change)
{
	change.time = time;
	check(order->sink.put(&order->sink, &change, NULL) == 0);
}

static void map_library(struct op_order *order, uint64_t time, uint32_t pid, uint64_t library)
{
	const uint64_t start = LIBRARY_BASE + library * LIBRARY_SIZE;
	char path[32];

	snprintf(path, sizeof(path), "/none/%u", library ? (uint32_t)library : 100 + pid);
	queue(order, time, map_change(pid, start, start + LIBRARY_SIZE, 0, path));
}

/* A number below 2^@bits, each length as likely as the next: few are hot, and the tail is long. */
static uint64_t skewed(uint64_t random, unsigned int bits)
{
	return random >> 8 & ((UINT64_C(2) << (random & 0xff) % bits) - 1);
}

static void write_sample(struct cpu *cpu, uint64_t number, uint64_t turn)
{
	const uint64_t random = op_hash_u64(number + 1);
	const bool in_kernel = (random >> 56) % 6 == 0;
	const uint32_t pid = 1 + (uint32_t)(op_hash_u64(turn) % PROCESSES);
	const uint64_t library = random >> 55 & 1 ? 0 : skewed(random >> 32, 3);
	const uint64_t base = in_kernel ? KERNEL_TEXT : LIBRARY_BASE + library * LIBRARY_SIZE;
	const struct op_perf_cgroup_record record = {
		{ { PERF_RECORD_SAMPLE, in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
		    sizeof(record) },
		  base + 4 * skewed(random, 12),
		  pid,
		  pid,
		  number + 1 },
		.cgroup = 1,
	};

	for (size_t at = 0; at < sizeof(record); at += sizeof(*cpu->words)) {
		memcpy(&cpu->words[cpu->control.data_head % RING_BYTES / sizeof(*cpu->words)],
		       (const char *)&record + at, sizeof(*cpu->words));
		cpu->control.data_head += sizeof(*cpu->words);
	}
}

static void boot(struct op_order *order, size_t cpu_count)
{
	const struct op_perf_layout layout = { OP_PERF_PLAIN_FIELDS | PERF_SAMPLE_CGROUP,
					       .period = PERIOD };

	for (size_t i = 0; i < cpu_count; i++) {
		cpus[i].channel = op_perf_channel_create(&layout, 0, (uint32_t)i, &scratch);
		check(cpus[i].channel);
		cpus[i].channel->ring =
			(struct op_perf_ring){ &cpus[i].control, (const uint8_t *)cpus[i].words,
					       .size = RING_BYTES };
		streams[i] = &cpus[i].channel->stream;
	}
	queue(order, 0, kernel_change(OP_IMAGE_KERNEL, KERNEL_TEXT, LIBRARY_SIZE, OP_KERNEL_NAME));
	for (uint32_t pid = 1; pid <= PROCESSES; pid++) {
		queue(order, 0, task_change(OP_CHANGE_EXEC, pid, pid, 0));
		for (uint64_t library = 0; library < LIBRARIES; library++)
			map_library(order, 0, pid, library);
	}
}

int main(int argc, char **argv)
{
	const size_t cpu_count = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
	const struct op_collector_options as_by_default = { .names_threads = true,
							    .names_cgroups = true };
	struct op_collector *collector;
	struct op_order order;
	int64_t spent = 0;

	check(cpu_count >= 2 && cpu_count <= MAX_CPUS);
	check(op_collector_create(&as_by_default, NULL, &collector) == 0);
	op_order_init(&order, collector);
	boot(&order, cpu_count);
	for (uint64_t number = 0; number < SAMPLES;) {
		for (uint64_t end = number + SAMPLES_A_ROUND; number < end; number++) {
			const uint64_t cpu = number % cpu_count;

			write_sample(&cpus[cpu], number,
				     number / cpu_count / TIME_SLICE * cpu_count + cpu);
			if (number % SAMPLES_A_CHANGE == 0)
				map_library(&order, number + 1, 1, LIBRARIES - 1);
		}
		spent -= op_now(CLOCK_THREAD_CPUTIME_ID);
		check(op_order_run(&order, streams, cpu_count, number + 1, NULL) == 0);
		spent += op_now(CLOCK_THREAD_CPUTIME_ID);
	}
	check(op_count_table_settle(&collector->window.table));
	check(collector->window.fates.events[0].fates[OP_FATE_STORED] == SAMPLES);
	printf("%.1f ns on %zu addresses\n", (double)spent / SAMPLES, collector->window.table.len);
	return 0;
}
