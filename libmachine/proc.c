// SPDX-License-Identifier: GPL-2.0-or-later
#include "libmachine/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/sysmacros.h>

#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "libutil/text.h"

int op_proc_list(const char *directory, struct op_error *err, op_ids *ids)
{
	OP_AUTO(closedir_at) DIR *listing = opendir(directory);

	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		uint64_t id;

		if (op_parse_u64(entry->d_name, 10, &id) && !op_array_push(ids, (uint32_t)id))
			return op_fail_memory(err);
	}
	return 0;
}

int op_proc_list_threads(uint32_t pid, struct op_error *err, op_ids *tids)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/task", pid);
	return op_proc_list(path, err, tids);
}

uint32_t op_proc_parent(uint32_t pid)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer status = { 0 };
	char path[32];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/status", pid);
	if (op_read_file(AT_FDCWD, path, 1 << 20, NULL, &status) < 0)
		return 0;
	const char *field = strstr(op_buffer_text(&status), "\nPPid:");

	return field ? (uint32_t)strtoul(field + strlen("\nPPid:"), NULL, 10) : 0;
}

bool op_proc_has_memory(uint32_t tid)
{
	char path[32], pages[8];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/statm", tid);
	return op_read_first_line(path, pages, sizeof(pages)) && pages[0] > '0';
}

/* Read the number at *@text, and step over it and the @separator that must follow it. */
static bool take_number(char **text, int base, char separator, uint64_t *ret)
{
	char *end;

	*ret = strtoull(*text, &end, base);
	if (end == *text || *end != separator)
		return false;
	*text = end + 1;
	return true;
}

/* A line is "START-END rwxp OFFSET MAJOR:MINOR INODE   PATH", and the path may be missing. */
bool op_proc_parse_map(char *line, struct op_proc_map *ret)
{
	enum { PERMISSIONS_LEN = sizeof("rwxp ") - 1 };
	struct op_proc_map map = { 0 };
	uint64_t major;
	uint64_t minor;
	char *rest;

	line[strcspn(line, "\n")] = '\0';
	if (!take_number(&line, 16, '-', &map.start) || !take_number(&line, 16, ' ', &map.end) ||
	    strnlen(line, PERMISSIONS_LEN) < PERMISSIONS_LEN)
		return false;
	map.writable = line[1] == 'w';
	map.executable = line[2] == 'x';
	line += PERMISSIONS_LEN;
	if (!take_number(&line, 16, ' ', &map.offset) || !take_number(&line, 16, ':', &major) ||
	    !take_number(&line, 16, ' ', &minor))
		return false;
	map.device = makedev((unsigned int)major, (unsigned int)minor);
	map.inode = strtoull(line, &rest, 10);
	if (rest == line)
		return false;
	map.path = rest + strspn(rest, " ");
	*ret = map;
	return true;
}

bool op_proc_maps_open(struct op_proc_maps *maps, uint32_t tid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/maps", tid);
	*maps = (struct op_proc_maps){ .file = fopen(path, "re") };
	return maps->file != NULL;
}

void op_proc_maps_close(struct op_proc_maps *maps)
{
	fclose_at(&maps->file);
	free(maps->line);
	*maps = (struct op_proc_maps){ 0 };
}

bool op_proc_maps_next(struct op_proc_maps *maps, struct op_proc_map *ret)
{
	while (maps->file && getline(&maps->line, &maps->line_size, maps->file) > 0) {
		if (op_proc_parse_map(maps->line, ret))
			return true;
	}
	return false;
}

struct op_proc_link op_proc_map_link(uint32_t tid, const struct op_proc_map *map)
{
	struct op_proc_link link;

	snprintf(link.path, sizeof(link.path), "/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64,
		 tid, map->start, map->end);
	return link;
}

void op_proc_thread_name(uint32_t pid, uint32_t tid, char *name, size_t size)
{
	char path[64], text[80];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/task/%" PRIu32 "/comm", pid, tid);
	OP_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	const ssize_t got = fd < 0 ? 0 : read(fd, text, sizeof(text));
	size_t len = got > 0 ? (size_t)got - 1 : 0; /* the file ends with a newline */

	text[len] = '\0';
	/* /proc adds to a worker's name the queue that it served last, which keeps changing. */
	if (op_skip_prefix(text, "kworker/") && strchr(text, ':'))
		len = strcspn(text, "-+");
	len = OP_MIN(len, size - 1);
	memcpy(name, text, len);
	name[len] = '\0';
}
