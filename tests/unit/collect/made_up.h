// SPDX-License-Identifier: GPL-2.0-or-later
/* Made-up records for the collector. Cross builds use them too, so this needs no cmocka. */
#pragma once

#include <string.h>

#include "libcollect/source.h"

#define KERNEL_TEXT UINT64_C(0xffffffff81000000)

enum { PERIOD = 1000 };

static const struct op_event replay_events[] = {
	{ "TIMER", "TIMER", "", "nanoseconds", PERIOD, 0, true, true },
	{ "PAGE_FAULTS", "PAGE_FAULTS", "", "events", 1, 0, true, true },
};

static inline struct op_run replay_run(void)
{
	return (struct op_run){ .events = replay_events,
				.event_count = OP_COUNT_OF(replay_events) };
}

/* The path stands in for the build-id, so no file is needed. */
static inline struct op_change map_change(uint32_t pid, uint64_t start, uint64_t end,
					  uint64_t offset, const char *path)
{
	struct op_change change = {
		OP_CHANGE_MAP, .pid = pid, .tid = pid,
		.map = { .start = start, .end = end, .offset = offset, .path = path }
	};

	if (*path)
		change.map.id = op_id_make(OP_ID_BUILD_ID, path, strlen(path));
	return change;
}

static inline struct op_change task_change(enum op_change_kind kind, uint32_t pid, uint32_t tid,
					   uint32_t parent_pid)
{
	return (struct op_change){ kind, .pid = pid, .tid = tid, .parent_pid = parent_pid };
}

static inline struct op_change kernel_change(enum op_image_kind kind, uint64_t start, uint64_t size,
					     const char *name)
{
	struct op_change change = map_change(0, start, start + size, 0, name);

	change.kind = OP_CHANGE_KERNEL_MAP;
	change.map.kernel_kind = kind;
	return change;
}

static inline struct op_sample sample_at(uint32_t pid, uint64_t address)
{
	return (struct op_sample){ address >= KERNEL_TEXT ? OP_SAMPLE_KERNEL : OP_SAMPLE_USER,
				   .pid = pid, .tid = pid, .address = address, .weight = PERIOD };
}
