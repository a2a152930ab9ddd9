// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * replay SESSION_DIR [ELF_FILE...]
 *
 * Sends a made-up recording through the order, the collector and the flusher into a session, and
 * prints how many samples it stored. Nothing in it depends on the machine, so every build must
 * write the same bytes. Each ELF_FILE is mapped by a process, and gives its identity and names.
 */
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "libcollect/core/internal.h"
#include "libcollect/core/order.h"
#include "libcollect/recorder/flusher.h"
#include "libcollect/recorder/session_output.h"
#include "libutil/clock.h"
#include "libutil/hash.h"
#include "tests/unit/collect/made_up.h"

enum { CPUS = 2, FLUSHES = 4, SAMPLES_PER_CPU = 10000, MOST_FRAMES = 12 };
/* Above any real pid, so that no process of this machine is ever looked at. */
enum { SERVER = 5000000, WORKER, FIRST_FILE_PID };
enum { CODE_SIZE = 0x4000, FUNCTION_SIZE = 0x40 };

/* None of these fits in 32 bits. */
#define PROGRAM UINT64_C(0x55aa00000000)
#define LIBRARY UINT64_C(0x7f0000000000)
#define LIBRARY_OFFSET UINT64_C(0x123456000)
#define JIT_CODE UINT64_C(0x7e0000000000)
#define MODULE UINT64_C(0xffffffffc0000000)
#define BPF_PROGRAM UINT64_C(0xffffffffc1000000)
#define HUGE UINT64_C(5000000000)
/* So late that every file was written before it was mapped. */
#define START (UINT64_C(1) << 60)
#define WINDOW (30 * OP_NS_PER_SECOND)
#define YEAR_2040 (INT64_C(2208988800) * OP_NS_PER_SECOND)

struct cpu {
	struct op_stream stream;
	uint32_t number, process_count;
	uint64_t time, draws;
	uint64_t frames[MOST_FRAMES];
};

struct replay {
	struct op_collector *collector;
	struct op_order order;
	struct op_flusher flusher;
	struct cpu cpus[CPUS];
	char **files;
	uint32_t file_count;
};

/* Never twice in one expression: compilers evaluate those in different orders. */
static uint32_t draw(struct cpu *cpu, uint32_t limit)
{
	return (uint32_t)(op_hash_u64(++cpu->draws) % limit);
}

static uint64_t draw_address(struct cpu *cpu, bool in_kernel)
{
	static const uint64_t user[] = { PROGRAM, PROGRAM, LIBRARY, JIT_CODE };
	static const uint64_t kernel[] = { KERNEL_TEXT, KERNEL_TEXT, MODULE, BPF_PROGRAM };
	uint64_t start = (in_kernel ? kernel : user)[draw(cpu, OP_COUNT_OF(user))];

	return start + 4 + 4 * (uint64_t)draw(cpu, CODE_SIZE / 4 - 1);
}

static void draw_stack(struct cpu *cpu, struct op_sample *sample)
{
	sample->frames = cpu->frames;
	sample->depth = 3 + draw(cpu, MOST_FRAMES - 2);
	sample->kernel_depth = sample->kind == OP_SAMPLE_KERNEL ? 2 : 0;
	sample->stack_cut = sample->depth == MOST_FRAMES;
	cpu->frames[0] = sample->address;
	/* Few call paths, so that stacks share their outer frames. */
	for (uint32_t i = 1; i < sample->depth; i++)
		cpu->frames[i] = draw_address(cpu, i < sample->kernel_depth) | 0x2fff;
}

static struct op_sample draw_sample(struct cpu *cpu)
{
	uint32_t pid = SERVER + draw(cpu, cpu->process_count);
	bool in_kernel = draw(cpu, 4) == 0;
	struct op_sample sample = sample_at(pid, draw_address(cpu, in_kernel));

	sample.cpu = cpu->number;
	switch (draw(cpu, 32)) {
	case 0:
		sample.kind = OP_SAMPLE_LOST;
		sample.weight = HUGE;
		break;
	case 1:
		sample.weight = HUGE + draw(cpu, PERIOD);
		break;
	case 2:
		sample.event = 1;
		sample.weight = 1;
		break;
	case 3:
		sample = sample_at(pid, 0x10);
		break;
	case 4:
		sample = sample_at(0, KERNEL_TEXT);
		break;
	case 5 ... 12:
		draw_stack(cpu, &sample);
		break;
	default:
		break;
	}
	return sample;
}

static bool next_sample(struct op_stream *stream, uint64_t until, struct op_sample *ret)
{
	struct cpu *cpu = OP_CONTAINER_OF(stream, struct cpu, stream);

	if (cpu->time >= until) {
		stream->next_time = cpu->time;
		return false;
	}
	*ret = draw_sample(cpu);
	ret->time = cpu->time;
	cpu->time += WINDOW / SAMPLES_PER_CPU;
	return true;
}

static int put(struct replay *replay, uint64_t time, struct op_change change, struct op_error *err)
{
	change.time = time;
	return replay->order.sink.put(&replay->order.sink, &change, err);
}

static int start_process(struct replay *replay, uint64_t time, struct op_change program,
			 struct op_error *err)
{
	const uint32_t pid = program.pid;
	/* A byte above 127 sorts differently where char is signed. */
	const char *library = pid % 2 ? "/opt/\xc3\xa9t\xc3\xa9/lib.so" : "/opt/zone/lib.so";

	OP_TRY(put(replay, time, task_change(OP_CHANGE_EXEC, pid, pid, 0), err));
	OP_TRY(put(replay, time, program, err));
	OP_TRY(put(replay, time,
		   map_change(pid, LIBRARY, LIBRARY + CODE_SIZE, LIBRARY_OFFSET, library), err));
	return put(replay, time, map_change(pid, JIT_CODE, JIT_CODE + CODE_SIZE, 0, ""), err);
}

static struct op_change program_change(uint32_t pid, const char *path)
{
	return map_change(pid, PROGRAM, PROGRAM + CODE_SIZE, 0, path);
}

static int start_file(struct replay *replay, uint32_t index, struct op_error *err)
{
	struct op_change change = program_change(FIRST_FILE_PID + index, replay->files[index]);
	struct stat status;

	if (stat(change.map.path, &status) < 0)
		return op_fail(err, errno, "cannot find %s", change.map.path);
	change.map.id = (struct op_id){ 0 };
	change.map.device = status.st_dev;
	change.map.inode = status.st_ino;
	return start_process(replay, START, change, err);
}

static int name_kernel(struct op_collector *collector, struct op_error *err)
{
	struct op_packed_symbols *symbols = op_packed_symbols_create();

	if (!symbols)
		return op_fail_memory(err);
	collector->maps.kernel.vmlinux->image->symbols = symbols;
	for (uint32_t offset = 0; offset < CODE_SIZE; offset += FUNCTION_SIZE) {
		char name[32];

		snprintf(name, sizeof(name), "kernel_function_%" PRIx32, offset);
		if (!op_packed_symbols_add(symbols, offset, name, 0))
			return op_fail_memory(err);
	}
	return op_packed_symbols_finish(symbols, CODE_SIZE) ? 0 : op_fail_memory(err);
}

static int boot(struct replay *replay, struct op_error *err)
{
	const struct op_change kernel[] = {
		kernel_change(OP_IMAGE_KERNEL, KERNEL_TEXT, CODE_SIZE, OP_KERNEL_NAME),
		kernel_change(OP_IMAGE_MODULE, MODULE, CODE_SIZE, "ext4"),
		kernel_change(OP_IMAGE_BPF, BPF_PROGRAM, CODE_SIZE, "bpf_prog_filter"),
	};

	for (size_t i = 0; i < OP_COUNT_OF(kernel); i++)
		OP_TRY(op_collector_change(replay->collector, &kernel[i], err));
	OP_TRY(name_kernel(replay->collector, err));

	/* These two arrive before the changes that they follow. */
	OP_TRY(start_process(replay, START + WINDOW * 3 / 2,
			     program_change(WORKER, "/made-up/worker"), err));
	OP_TRY(put(replay, START + 1, task_change(OP_CHANGE_FORK, WORKER, WORKER, SERVER), err));
	OP_TRY(start_process(replay, START, program_change(SERVER, "/made-up/server"), err));
	for (uint32_t i = 0; i < replay->file_count; i++)
		OP_TRY(start_file(replay, i, err));
	return 0;
}

/* Replaying four billion samples would take too long, so one cell is filled by hand. */
static void add_huge_count(struct op_collector *collector)
{
	const struct op_sample sample = sample_at(SERVER, LIBRARY);

	op_collector_sample(collector, &sample);
	op_count_table_settle(&collector->window.table);
	for (size_t i = 0; i < collector->window.table.len; i++) {
		struct op_count_cell *cell = &collector->window.table.cells[i];

		if (cell->key == LIBRARY_OFFSET) {
			collector->window.fates.events[0].taken += UINT32_MAX - cell->count;
			collector->window.fates.events[0].fates[OP_FATE_STORED] +=
				UINT32_MAX - cell->count;
			cell->count = UINT32_MAX;
		}
	}
	op_collector_sample(collector, &sample);
	op_collector_sample(collector, &sample);
}

static struct op_instant after_windows(int count)
{
	return (struct op_instant){ count * WINDOW, YEAR_2040 };
}

static int record(struct replay *replay, struct op_error *err)
{
	struct op_stream *streams[CPUS];

	for (uint32_t i = 0; i < CPUS; i++) {
		replay->cpus[i] = (struct cpu){
			.stream.next = next_sample,
			.time = START + 2,
			.number = i,
			.process_count = FIRST_FILE_PID - SERVER + replay->file_count,
			.draws = (uint64_t)i << 32,
		};
		streams[i] = &replay->cpus[i].stream;
	}
	op_flusher_begin_run(&replay->flusher, (struct op_run_id){ "replayed" }, after_windows(0));
	OP_TRY(boot(replay, err));
	for (int done = 1; done <= FLUSHES; done++) {
		OP_TRY(op_order_run(&replay->order, streams, CPUS, START + done * WINDOW, err));
		if (done == FLUSHES)
			add_huge_count(replay->collector);
		replay->collector->window.fates.cpu = (struct op_cpu_times){ WINDOW, WINDOW, 0 };
		OP_TRY(op_flusher_flush(&replay->flusher, after_windows(done), true, err));
	}
	printf("%" PRIu64 "\n", op_fates_total(&replay->flusher.total).fates[OP_FATE_STORED]);
	return 0;
}

static int replay_into(struct op_window_output *output, char **files, uint32_t file_count,
		       struct op_error *err)
{
	const struct op_collector_options options = { .by_cpu = true,
						      .by_thread = true,
						      .salt = HUGE };
	struct op_run run = replay_run();
	struct replay replay = { .files = files, .file_count = file_count };

	OP_TRY(op_collector_create(&options, err, &replay.collector));
	op_order_init(&replay.order, replay.collector);
	replay.flusher =
		(struct op_flusher){ .collector = replay.collector, .run = &run, .output = output };
	int result = record(&replay, err);

	op_order_deinit(&replay.order);
	op_collector_destroy(replay.collector);
	return result;
}

int main(int argc, char **argv)
{
	struct op_session_output session;
	struct op_error err;

	if (argc < 2) {
		fputs("usage: replay SESSION_DIR [ELF_FILE...]\n", stderr);
		return 1;
	}
	const struct op_recorder_options options = { argv[1], .access.group = (gid_t)-1 };
	int result = op_session_output_open(&session, &options, -1, &err);

	if (result == 0)
		result = replay_into(&session.output, argv + 2, (uint32_t)argc - 2, &err);
	op_session_output_close(&session);
	if (result < 0)
		fprintf(stderr, "replay: %s\n", err.message);
	return result < 0;
}
