// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the lists of processes, threads and memory mappings from /proc. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "libutil/array.h"
#include "libutil/error.h"

typedef OP_ARRAY(uint32_t) op_ids;

static inline bool op_ids_contain(const op_ids *ids, uint32_t id)
{
	for (size_t i = 0; i < ids->len; i++) {
		if (ids->items[i] == id)
			return true;
	}
	return false;
}

/** Append to @ids each numeric name in @directory. A missing directory adds nothing. */
int op_proc_list(const char *directory, struct op_error *err, op_ids *ids);
int op_proc_list_threads(uint32_t pid, struct op_error *err, op_ids *tids);

/** The parent of @pid, or 0 if it has none or has ended. */
uint32_t op_proc_parent(uint32_t pid);

/** False for a kernel thread and a task that has ended. It waits for no lock of the task's. */
bool op_proc_has_memory(uint32_t tid);

/**
 * Read a thread's name, cut to fit @size as the kernel cuts it. It is "" if the thread is gone.
 * This waits for no lock that the task can hold for long.
 */
void op_proc_thread_name(uint32_t pid, uint32_t tid, char *name, size_t size);

/** One line of /proc/PID/maps. */
struct op_proc_map {
	uint64_t start, end, offset;
	uint64_t device, inode;
	bool writable, executable;
	const char *path; /* as the kernel wrote it; "" for anonymous memory */
};

/** Parse @line, and cut off its newline. The result's path points into @line. */
bool op_proc_parse_map(char *line, struct op_proc_map *ret);

/** Reads the mappings of one task in order of address. */
struct op_proc_maps {
	FILE *file;
	char *line;
	size_t line_size;
};

/** Returns false, with errno set, if the task is gone or hidden. Close @maps in either case. */
bool op_proc_maps_open(struct op_proc_maps *maps, uint32_t tid);
void op_proc_maps_close(struct op_proc_maps *maps);

/** Read the next mapping, whose path is valid until the next call. Returns false at the end. */
bool op_proc_maps_next(struct op_proc_maps *maps, struct op_proc_map *ret);

/** The link in /proc that leads to the mapped file, even if that was replaced or deleted. */
struct op_proc_link {
	char path[64];
};

struct op_proc_link op_proc_map_link(uint32_t tid, const struct op_proc_map *map);
