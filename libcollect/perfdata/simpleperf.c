// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/perfdata/simpleperf.h"

#include <inttypes.h>
#include <stdio.h>

#include "libutil/text.h"

enum { MAX_TASK_NAME = 15 }; /* the kernel cuts a task's name to this length */
enum { MAX_EVENT_TYPES_BYTES = 16384 }; /* the list is searched once for each event */

/* Each line is "NAME,TYPE,CONFIG". */
static int name_events(struct op_perf_data_header *header, const char *lines, struct op_error *err)
{
	for (size_t i = 0; i < header->events.len; i++) {
		struct op_perf_data_event *event = &header->events.items[i];
		char numbers[48];
		const size_t len =
			(size_t)snprintf(numbers, sizeof(numbers), ",%" PRIu32 ",%" PRIu64,
					 event->attr.type, (uint64_t)event->attr.config);

		for (const char *line = lines, *end; !event->name && *line;
		     line = end + (*end != 0)) {
			end = strchrnul(line, '\n');
			if ((size_t)(end - line) <= len || memcmp(end - len, numbers, len) != 0)
				continue;
			event->name =
				op_arena_copy(&header->arena, line, (size_t)(end - line) - len);
			if (!event->name)
				return op_fail_memory(err);
		}
	}
	return 0;
}

int op_simpleperf_read_meta_info(struct op_perf_data_header *header, struct op_cursor *in,
				 struct op_error *err)
{
	const char *event_types = "";

	while (op_cursor_left(in)) {
		const char *key = op_cursor_string(in), *value = op_cursor_string(in);

		if (in->failed)
			break;
		if (!strcmp(key, "event_type_info") && strlen(value) <= MAX_EVENT_TYPES_BYTES)
			event_types = value;
		else if (!strcmp(key, "system_wide_collection"))
			header->scope = strcmp(value, "true") ? "process" : "system";
	}
	return name_events(header, event_types, err);
}

int op_simpleperf_read_event_ids(struct op_perf_data_header *header, struct op_cursor in,
				 struct op_error *err)
{
	for (uint64_t count = op_cursor_u64(&in); count; count--) {
		const uint64_t event = op_cursor_u64(&in), id = op_cursor_u64(&in);

		if (in.failed || event >= header->events.len)
			return op_fail(err, EBADMSG, "a list of counters is malformed");
		OP_TRY(op_perf_data_add_counter(header, (uint32_t)event, id, err));
	}
	return 0;
}

bool op_simpleperf_is_program(const char *path, const char *name)
{
	/* Every Android app runs in a fork of this program, and takes the name of its package. */
	if (op_skip_prefix(path, "/system/bin/app_process"))
		return true;
	return path[0] == '/' &&
	       (!strcmp(path, name) || !strncmp(op_base_name(path), name, MAX_TASK_NAME));
}
