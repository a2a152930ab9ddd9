// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * grow SESSION_DIR images|processes|threads|symbols|stacks|flushes COUNT: replays a recording with
 * that many of one thing through the collector, and writes it as a session. Flushes are 30 s apart,
 * end now, and hold stacks that rarely repeat.
 */
#include <inttypes.h>
#include <stdio.h>

#include "libcollect/recorder/flusher.h"
#include "libcollect/recorder/session_output.h"
#include "libcollect/run_description.h"
#include "libutil/clock.h"
#include "tests/unit/collect/made_up.h"

enum { FUNCTION_BYTES = 64, STACK_FUNCTIONS = 1000, STACK_DEPTH = 12, PID = 1 };

static struct op_error err;

static void check(bool done)
{
	if (!done) {
		fprintf(stderr, "grow: the replay failed: %s\n", err.message);
		exit(1);
	}
}

static void apply(struct op_collector *collector, struct op_change change)
{
	check(op_collector_change(collector, &change, &err) == 0);
}

static void run_program(struct op_collector *collector, uint32_t pid, uint32_t program)
{
	const struct op_sample sample = sample_at(pid, 0x1000 + pid % 0x1000);
	char path[32];

	snprintf(path, sizeof(path), "/none/%" PRIu32, program);
	apply(collector, task_change(OP_CHANGE_EXEC, pid, pid, 0));
	apply(collector, map_change(pid, 0x1000, 0x2000, 0, path));
	op_collector_sample(collector, &sample);
}

static void name_kernel(struct op_collector *collector, uint32_t functions)
{
	struct op_kernel_symbols symbols = { .names = op_packed_symbols_create() };
	const uint32_t size = functions * FUNCTION_BYTES;
	struct op_change change = kernel_change(OP_IMAGE_KERNEL, KERNEL_TEXT, size, OP_KERNEL_NAME);
	char name[32];

	check(symbols.names);
	for (uint32_t i = 0; i < functions; i++) {
		snprintf(name, sizeof(name), "function_%" PRIx64, op_hash_u64(i) >> 24);
		check(op_packed_symbols_add(symbols.names, i * FUNCTION_BYTES, name, 1));
	}
	check(op_packed_symbols_finish(symbols.names, size));
	change.map.symbols = &symbols;
	apply(collector, change);
	op_kernel_symbols_deinit(&symbols);
}

static void run_thread(struct op_collector *collector, uint32_t tid)
{
	struct op_sample stop = sample_at(PID, KERNEL_TEXT);

	apply(collector, task_change(OP_CHANGE_FORK, PID, tid, PID));
	stop.kind = OP_SAMPLE_STOPPED;
	stop.tid = tid;
	op_collector_sample(collector, &stop);
	op_collector_count_ended_waits(collector);
}

/* The stack's number, in base 4, picks the way down. */
static void take_stack(struct op_collector *collector, uint32_t number)
{
	uint64_t frames[STACK_DEPTH];
	uint64_t function = 0;

	for (int depth = STACK_DEPTH - 1; depth >= 0; depth--) {
		function = (function * 4 + 1 + (number >> 2 * depth & 3)) % STACK_FUNCTIONS;
		frames[depth] = KERNEL_TEXT + function * FUNCTION_BYTES + 8;
	}
	struct op_sample sample = sample_at(PID, frames[0]);

	sample.frames = frames;
	sample.depth = sample.kernel_depth = STACK_DEPTH;
	op_collector_sample(collector, &sample);
}

static void replay(struct op_collector *collector, const char *what, uint32_t count)
{
	run_program(collector, PID, 0);
	name_kernel(collector, strcmp(what, "symbols") ? STACK_FUNCTIONS : count);
	for (uint32_t i = 0; i < count; i++) {
		const struct op_sample sample =
			sample_at(PID, KERNEL_TEXT + (uint64_t)i * FUNCTION_BYTES);

		if (!strcmp(what, "symbols"))
			op_collector_sample(collector, &sample);
		else if (!strcmp(what, "stacks"))
			take_stack(collector, i);
		else if (!strcmp(what, "threads"))
			run_thread(collector, PID + 1 + i);
		else
			run_program(collector, PID + 1 + i, strcmp(what, "images") ? 0 : i);
	}
}

static void replay_flushes(struct op_flusher *flusher, uint32_t count)
{
	enum { STACKS_A_FLUSH = 20000, INTERVAL_SECONDS = 30 };
	const int64_t interval = INTERVAL_SECONDS * OP_NS_PER_SECOND;
	struct op_instant now = { .utc_offset = op_now(CLOCK_REALTIME) - count * interval };

	op_flusher_begin_run(flusher, op_new_run_id(), now);
	replay(flusher->collector, "stacks", 0);
	for (uint64_t flush = 0; flush < count; flush++) {
		for (uint32_t i = 0; i < STACKS_A_FLUSH; i++)
			take_stack(flusher->collector,
				   (uint32_t)op_hash_u64(flush << 32 | i) % (1 << 20));
		now.boot += interval;
		check(op_flusher_flush(flusher, now, true, &err) == 0);
	}
}

int main(int argc, char **argv)
{
	struct op_session_output session;
	struct op_run run = replay_run();
	struct op_flusher flusher = { .run = &run, .output = &session.output };

	check(argc == 4);
	const uint32_t count = (uint32_t)strtoul(argv[3], NULL, 10);
	const struct op_recorder_options where = { argv[1], .access.group = (gid_t)-1 };
	const struct op_collector_options options = { .by_thread = !strcmp(argv[2], "processes") };

	check(op_collector_create(&options, &err, &flusher.collector) == 0);
	check(op_session_output_open(&session, &where, -1, &err) == 0);
	if (!strcmp(argv[2], "flushes")) {
		replay_flushes(&flusher, count);
		return 0;
	}
	op_flusher_begin_run(&flusher, op_new_run_id(), op_instant_now());
	replay(flusher.collector, argv[2], count);
	check(op_flusher_flush(&flusher, op_instant_now(), true, &err) == 0);
	return 0;
}
