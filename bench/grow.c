// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * grow SESSION_DIR WHAT COUNT: replays a recording with that many of one thing through the
 * collector, and writes it as a session. WHAT is images, processes, threads, symbols, stacks, maps,
 * jit (functions in a perf map), binaries (real files, each run once), flushes or history.
 * Flushes are 30 s apart, end now, and hold stacks that rarely repeat. History is such flushes as
 * the daemon keeps them, with new programs and named functions in each, to over COUNT MiB.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "libcollect/recorder/flusher.h"
#include "libcollect/recorder/session_output.h"
#include "libcollect/run_description.h"
#include "libformat/calendar.h"
#include "libutil/cleanup.h"
#include "libutil/clock.h"
#include "libutil/file.h"
#include "tests/unit/collect/made_up.h"

enum { FUNCTION_BYTES = 64, STACK_FUNCTIONS = 1000, STACK_DEPTH = 12, PID = 1 };

enum { GENERATED_CODE = 0x10000000, RARELY = 16 };

#define SMALL_PROGRAM "/bin/true"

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

/* The mappings go from high addresses to low, as mmap() gives them out. */
static void replay_maps(struct op_collector *collector, uint32_t count)
{
	run_program(collector, PID, 0);
	for (uint64_t i = count; i > 0; i--) {
		const uint64_t start = GENERATED_CODE + i * 0x2000;
		const struct op_sample sample = sample_at(PID, start);

		apply(collector, map_change(PID, start, start + 0x1000, 0, ""));
		if (i % RARELY == 0)
			op_collector_sample(collector, &sample);
	}
}

/* A perf map is believed only if its process exists, so this process poses as the JIT. */
static void replay_jit(struct op_collector *collector, uint32_t count)
{
	const uint32_t pid = (uint32_t)getpid();
	const uint64_t end = GENERATED_CODE + (uint64_t)count * FUNCTION_BYTES;
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%" PRIu32 ".map", pid);
	unlink(path);
	FILE *map = fopen(path, "wxe");

	check(map);
	for (uint64_t start = GENERATED_CODE; start < end; start += FUNCTION_BYTES)
		fprintf(map, "%" PRIx64 " %x generated_%" PRIx64 "\n", start, FUNCTION_BYTES,
			start);
	check(fclose(map) == 0);
	run_program(collector, pid, 0);
	apply(collector, map_change(pid, GENERATED_CODE, end, 0, ""));
	for (uint64_t address = GENERATED_CODE; address < end; address += RARELY * FUNCTION_BYTES) {
		const struct op_sample sample = sample_at(pid, address);

		op_collector_sample(collector, &sample);
	}
	const bool has_names = op_collector_read_jit_names(collector);

	unlink(path);
	check(has_names);
}

static void run_binary(struct op_collector *collector, uint32_t pid, const char *path,
		       const struct op_buffer *content, uint64_t time)
{
	OP_AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	const struct op_sample sample = sample_at(pid, 0x2400);
	struct op_change map = map_change(pid, 0, content->len, 0, path);
	struct op_change exit = task_change(OP_CHANGE_EXIT, pid, pid, 0);
	struct stat status;

	check(fd >= 0 && op_write_all(fd, content->data, content->len) == 0 &&
	      fstat(fd, &status) == 0);
	map.map = (struct op_map){ .end = content->len,
				   .path = path,
				   .device = status.st_dev,
				   .inode = status.st_ino,
				   .fd = &fd };
	exit.time = time;
	apply(collector, task_change(OP_CHANGE_EXEC, pid, pid, 0));
	apply(collector, map);
	op_collector_sample(collector, &sample);
	apply(collector, exit);
	unlink(path);
}

/* Copies of one program with different build-ids run 1 ms apart, with a live recorder's upkeep. */
static void replay_binaries(struct op_collector *collector, const char *session_dir, uint32_t count)
{
	enum { REAP_EVERY = 100, RELEASE_EVERY = 5000 };
	OP_AUTO(op_binary_close_at) struct op_binary *binary = NULL;
	OP_AUTO(op_buffer_deinit) struct op_buffer content = { 0 };
	char directory[PATH_MAX], path[PATH_MAX + 32];

	check(op_binary_open(SMALL_PROGRAM, &err, &binary) == 0 &&
	      op_read_file(AT_FDCWD, SMALL_PROGRAM, 1 << 24, &err, &content) == 0);
	const struct op_id id = op_id_of_build(&op_binary_image(binary)->id);
	void *build_id = memmem(content.data, content.len, id.bytes, id.len);

	check(build_id && realpath(session_dir, directory));
	for (uint32_t i = 1; i <= count; i++) {
		memcpy(build_id, &i, sizeof(i));
		snprintf(path, sizeof(path), "%s/program-%" PRIu32, directory, i);
		run_binary(collector, PID + i, path, &content, i * OP_NS_PER_MS);
		if (i % REAP_EVERY == 0)
			op_collector_reap(collector, i * OP_NS_PER_MS + OP_NS_PER_SECOND);
		if (i % RELEASE_EVERY == 0)
			check(op_collector_release_files(collector, &err) == 0);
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

enum { HISTORY_FUNCTIONS = 20000 };

static void replay_half_minute(struct op_collector *collector, uint32_t flush)
{
	enum { SAMPLES = 4000, STACKS = 1500, NEW_PROGRAMS = 10 };

	for (uint32_t i = 0; i < SAMPLES; i++) {
		const uint64_t random = op_hash_u64((uint64_t)flush << 32 | i);
		/* As in real code, a few functions take most of the samples. */
		const uint64_t size = HISTORY_FUNCTIONS * FUNCTION_BYTES >> random % 8;
		const struct op_sample sample = sample_at(PID, KERNEL_TEXT + random / 8 % size);

		op_collector_sample(collector, &sample);
		if (i < STACKS)
			take_stack(collector, (uint32_t)(random >> 44));
	}
	for (uint32_t i = 0; i < NEW_PROGRAMS; i++)
		run_program(collector, PID + 1 + i, 1 + flush * NEW_PROGRAMS + i);
}

/*
 * A report on a span starts at the checkpoint before it. So that sessions differ only in their
 * size, each ends equally long after one.
 */
static void replay_history(struct op_flusher *flusher, struct op_session_output *session,
			   uint64_t bytes)
{
	enum { INTERVAL_SECONDS = 30, FLUSHES_AFTER_CHECKPOINT = 30 };
	struct op_instant now = { .utc_offset = op_now(CLOCK_REALTIME) - 30 * OP_NS_PER_DAY };
	uint64_t checkpoint = 0;

	op_flusher_begin_run(flusher, op_new_run_id(), now);
	run_program(flusher->collector, PID, 0);
	name_kernel(flusher->collector, HISTORY_FUNCTIONS);
	for (uint32_t flush = 0, after = 0; checkpoint < bytes || after < FLUSHES_AFTER_CHECKPOINT;
	     flush++) {
		replay_half_minute(flusher->collector, flush);
		now.boot += INTERVAL_SECONDS * OP_NS_PER_SECOND;
		check(op_flusher_flush(flusher, now, true, &err) == 0);
		while (session->output.busy)
			session->output.work(&session->output);
		after = checkpoint == session->length_at_checkpoint ? after + 1 : 0;
		checkpoint = session->length_at_checkpoint;
	}
}

int main(int argc, char **argv)
{
	struct op_session_output session;
	struct op_run run = replay_run();
	struct op_flusher flusher = { .run = &run, .output = &session.output };

	check(argc == 4);
	const uint32_t count = (uint32_t)strtoul(argv[3], NULL, 10);
	const struct op_recorder_options where = { argv[1], .access.group = (gid_t)-1,
						   .max_size = strcmp(argv[2], "history") ?
								       0 :
								       64 << 20 };
	const struct op_collector_options options = { .by_thread = !strcmp(argv[2], "processes"),
						      .jit_names = !strcmp(argv[2], "jit") };

	check(op_collector_create(&options, &err, &flusher.collector) == 0);
	check(op_session_output_open(&session, &where, -1, &err) == 0);
	if (!strcmp(argv[2], "flushes")) {
		replay_flushes(&flusher, count);
		return 0;
	}
	if (!strcmp(argv[2], "history")) {
		replay_history(&flusher, &session, (uint64_t)count << 20);
		return 0;
	}
	op_flusher_begin_run(&flusher, op_new_run_id(), op_instant_now());
	if (!strcmp(argv[2], "maps"))
		replay_maps(flusher.collector, count);
	else if (!strcmp(argv[2], "jit"))
		replay_jit(flusher.collector, count);
	else if (!strcmp(argv[2], "binaries"))
		replay_binaries(flusher.collector, argv[1], count);
	else
		replay(flusher.collector, argv[2], count);
	check(op_flusher_flush(&flusher, op_instant_now(), true, &err) == 0);
	return 0;
}
