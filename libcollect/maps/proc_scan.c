// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/maps/proc_scan.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "libmachine/proc.h"
#include "libutil/cleanup.h"
#include "libutil/text.h"

/* The anonymous mappings of code that are listed in memory, for one process. */
enum { MAX_LISTED_ANONYMOUS = 1024 };

struct maps {
	size_t anonymous_count; /* of the executable ones, listed or not */
	OP_ARRAY(struct op_map) executable, data;
	bool with_data;
	bool lists_all; /* set in a helper, since the recorder may not read the rest itself */
	struct op_arena paths;
};

static void maps_deinit(struct maps *maps)
{
	op_array_deinit(&maps->executable);
	op_array_deinit(&maps->data);
	op_arena_deinit(&maps->paths);
}

static bool read_link(const char *link, char target[PATH_MAX])
{
	ssize_t len = readlink(link, target, PATH_MAX - 1);

	target[len < 0 ? 0 : len] = '\0';
	return len > 0;
}

/*
 * /proc/PID/maps writes a newline in a path as \012, and leaves a real "\012" as it is. The link in
 * map_files has the true path.
 */
static const char *copy_path(struct op_arena *arena, uint32_t tid, const struct op_proc_map *map)
{
	char target[PATH_MAX];

	if (strstr(map->path, "\\012") && read_link(op_proc_map_link(tid, map).path, target))
		return op_arena_strdup(arena, target);
	return op_arena_strdup(arena, map->path);
}

static bool is_anonymous_code(const struct op_proc_map *line)
{
	return line->executable && !*line->path;
}

static int read_maps(uint32_t tid, struct op_error *err, struct maps *maps)
{
	OP_AUTO(op_proc_maps_close) struct op_proc_maps reader = { 0 };

	if (!op_proc_maps_open(&reader, tid))
		return 0;
	for (struct op_proc_map line; op_proc_maps_next(&reader, &line);) {
		if (!line.executable && !maps->with_data)
			continue;
		if (!maps->lists_all && is_anonymous_code(&line) &&
		    ++maps->anonymous_count > MAX_LISTED_ANONYMOUS)
			continue;
		const struct op_map map = { .start = line.start,
					    .end = line.end,
					    .offset = line.offset,
					    .path = copy_path(&maps->paths, tid, &line),
					    .device = line.device,
					    .inode = line.inode };

		if (!map.path || !(line.executable ? op_array_push(&maps->executable, map) :
						     op_array_push(&maps->data, map)))
			return op_fail_memory(err);
	}
	return 0;
}

/*
 * A program that has copied all its code to anonymous memory has no executable mapping left. An
 * empty one then says which program it is.
 */
static bool add_missing_program(uint32_t tid, const char *program, struct maps *maps)
{
	OP_AUTO(op_proc_maps_close) struct op_proc_maps reader = { 0 };

	if (!op_proc_maps_open(&reader, tid))
		return false;
	for (struct op_proc_map line; op_proc_maps_next(&reader, &line);) {
		if (strcmp(line.path, program) != 0)
			continue;
		const struct op_map map = { line.start, line.start,
					    .path = op_arena_strdup(&maps->paths, program),
					    .device = line.device, .inode = line.inode };

		return map.path && op_array_push(&maps->executable, map);
	}
	return false;
}

static void move_program_first(uint32_t tid, struct maps *maps)
{
	char link[32];
	char program[PATH_MAX];
	size_t at = 0;

	snprintf(link, sizeof(link), "/proc/%" PRIu32 "/exe", tid);
	if (!read_link(link, program))
		return;
	while (at < maps->executable.len && strcmp(maps->executable.items[at].path, program) != 0)
		at++;
	if (at == maps->executable.len && !add_missing_program(tid, program, maps))
		return;
	const struct op_map first = maps->executable.items[0];

	maps->executable.items[0] = maps->executable.items[at];
	maps->executable.items[at] = first;
}

static int put_unlisted_maps(struct op_change change, struct op_change_sink *sink,
			     struct op_error *err)
{
	OP_AUTO(op_proc_maps_close) struct op_proc_maps reader = { 0 };
	size_t count = 0;

	if (!op_proc_maps_open(&reader, change.tid))
		return 0;
	for (struct op_proc_map line; op_proc_maps_next(&reader, &line);) {
		change.map = (struct op_map){ .start = line.start, .end = line.end, .path = "" };
		if (is_anonymous_code(&line) && ++count > MAX_LISTED_ANONYMOUS)
			OP_TRY(sink->put(sink, &change, err));
	}
	return 0;
}

static int read_task_directly(uint32_t tid, struct op_error *err, struct maps *maps)
{
	OP_TRY(read_maps(tid, err, maps));
	if (maps->executable.len)
		move_program_first(tid, maps);
	return 0;
}

static void add_maps(struct op_message *answer, const struct op_map *items, size_t count,
		     bool is_executable)
{
	for (size_t i = 0; i < count; i++) {
		op_message_add(answer, is_executable);
		op_message_add(answer, items[i]);
		op_buffer_add_string(&answer->bytes, items[i].path);
	}
}

static void read_task_in_helper(struct op_message *request, struct op_message *answer)
{
	OP_AUTO(maps_deinit) struct maps maps = { .lists_all = true };
	uint32_t tid;

	op_message_take(request, &tid);
	op_message_take(request, &maps.with_data);
	if (read_task_directly(tid, NULL, &maps) < 0)
		return;
	add_maps(answer, maps.executable.items, maps.executable.len, true);
	add_maps(answer, maps.data.items, maps.data.len, false);
}

/*
 * Reading the maps takes locks of the process, which it may hold while it waits for a remote file.
 * Returns 1 if it does not answer.
 */
static int read_task(struct op_helpers *helpers, uint32_t tid, struct op_error *err,
		     struct maps *maps)
{
	OP_AUTO(op_message_deinit) struct op_message answer = { 0 };
	struct op_message request = { 0 };

	if (!op_proc_has_memory(tid))
		return 0;
	if (!op_needs_helper(helpers, tid))
		return read_task_directly(tid, err, maps);
	op_message_add(&request, tid);
	op_message_add(&request, maps->with_data);
	if (!op_helpers_ask(helpers, op_process_subject(tid), read_task_in_helper, &request,
			    &answer))
		return 1;
	for (bool is_executable; op_message_take(&answer, &is_executable);) {
		struct op_map map;

		op_message_take(&answer, &map);
		map.path = op_arena_strdup(&maps->paths, op_message_take_string(&answer));
		if (!map.path || !(is_executable ? op_array_push(&maps->executable, map) :
						   op_array_push(&maps->data, map)))
			return op_fail_memory(err);
	}
	return 0;
}

int op_proc_scan_process(struct op_helpers *helpers, uint32_t pid, uint64_t time,
			 struct op_change_sink *sink, struct op_error *err)
{
	OP_AUTO(op_array_deinit_at) op_ids tids = { 0 };
	OP_AUTO(maps_deinit) struct maps maps = { .with_data = sink->wants_data_maps };
	struct op_change change = { .kind = OP_CHANGE_EXEC, .time = time, .pid = pid };
	size_t next = 0;

	/* A main thread that has exited is still listed, but has no maps. */
	OP_TRY(op_proc_list_threads(pid, err, &tids));
	while (next < tids.len && !maps.executable.len) {
		change.tid = tids.items[next++];
		const int result = read_task(helpers, change.tid, err, &maps);

		if (result)
			return OP_MIN(result, 0);
	}
	if (!maps.executable.len)
		return 0;

	op_proc_thread_name(pid, change.tid, change.name.text, sizeof(change.name.text));
	OP_TRY(sink->put(sink, &change, err));
	change.kind = OP_CHANGE_MAP;
	for (size_t i = 0; i < maps.executable.len; i++) {
		change.map = maps.executable.items[i];
		OP_TRY(sink->put(sink, &change, err));
	}
	if (maps.anonymous_count > MAX_LISTED_ANONYMOUS && !sink->queues_changes)
		OP_TRY(put_unlisted_maps(change, sink, err));
	change.kind = OP_CHANGE_DATA_MAP;
	for (size_t i = 0; i < maps.data.len; i++) {
		change.map = maps.data.items[i];
		OP_TRY(sink->put(sink, &change, err));
	}
	change = (struct op_change){ OP_CHANGE_FORK, .time = time, .pid = pid, .parent_pid = pid };
	for (; next < tids.len; next++) {
		change.tid = tids.items[next];
		op_proc_thread_name(pid, change.tid, change.name.text, sizeof(change.name.text));
		OP_TRY(sink->put(sink, &change, err));
	}
	return 0;
}

int op_proc_scan_all(struct op_helpers *helpers, uint64_t time, struct op_change_sink *sink,
		     struct op_error *err)
{
	OP_AUTO(op_array_deinit_at) op_ids pids = { 0 };

	OP_TRY(op_proc_list("/proc", err, &pids));
	for (size_t i = 0; i < pids.len; i++)
		OP_TRY(op_proc_scan_process(helpers, pids.items[i], time, sink, err));
	return 0;
}
