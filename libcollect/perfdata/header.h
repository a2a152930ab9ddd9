// SPDX-License-Identifier: GPL-2.0-or-later
/* What a perf.data says about its records: the events, the machine and the build-ids. */
#pragma once

#include <linux/perf_event.h>

#include "libformat/records.h"
#include "libutil/cursor.h"
#include "libutil/dict.h"
#include "libutil/error.h"

/* The optional headers that matter here, by their bit. */
enum op_perf_feature {
	OP_PERF_FEATURE_BUILD_IDS = 2,
	OP_PERF_FEATURE_HOST = 3,
	OP_PERF_FEATURE_RELEASE = 4,
	OP_PERF_FEATURE_ARCH = 6,
	OP_PERF_FEATURE_CPU_COUNT = 7,
	OP_PERF_FEATURE_CPU_NAME = 8,
	OP_PERF_FEATURE_EVENT_NAMES = 12,
	OP_PERF_FEATURE_STAT = 19,
	OP_PERF_FEATURE_DIRECTORY = 24,
	OP_PERF_FEATURE_CLOCK = 29,
};

struct op_perf_data_event {
	struct perf_event_attr attr;
	const char *name; /* perf's, or NULL */
};

/** One CPU's or thread's instance of an event. */
struct op_perf_data_counter {
	uint32_t event;
	uint64_t value; /* at its last reading */
};

/** Start from op_perf_data_header_init(). Each string may be NULL. */
struct op_perf_data_header {
	OP_ARRAY(struct op_perf_data_event) events;
	struct op_dict counters; /* the kernel's id to op_perf_data_counter */
	struct op_dict build_ids; /* path to op_id, which is empty if the path has several */
	const char *host, *release, *arch, *cpu_name;
	const char *scope; /* as OP_RUN_SCOPE */
	uint32_t cpu_count;
	bool is_simpleperf;
	bool has_clock;
	int64_t utc_offset; /* with `has_clock`, add it to a record's time to get UTC */
	struct op_arena arena;
};

void op_perf_data_header_init(struct op_perf_data_header *header);
void op_perf_data_header_deinit(struct op_perf_data_header *header);

/** A reader of bytes in this machine's order. */
static inline struct op_cursor op_perf_data_cursor(const void *data, size_t len)
{
	struct op_cursor cursor = op_cursor_over(data, len);

	cursor.big_endian = __BYTE_ORDER == __BIG_ENDIAN;
	return cursor;
}

static inline struct op_cursor op_perf_data_body(const struct perf_event_header *record)
{
	return op_perf_data_cursor(record + 1, record->size - sizeof(*record));
}

/* The messages of these four do not name the file. */

/** Add the event whose perf_event_attr is at @attr, with all the ids left in @ids. */
int op_perf_data_add_event(struct op_perf_data_header *header, struct op_cursor attr,
			   struct op_cursor ids, struct op_error *err);
/** Note that the kernel's @id is a counter of the event with the index @event. */
int op_perf_data_add_counter(struct op_perf_data_header *header, uint32_t event, uint64_t id,
			     struct op_error *err);
/** Take in an optional header. One that does not matter is skipped. */
int op_perf_data_add_feature(struct op_perf_data_header *header, uint64_t feature,
			     struct op_cursor in, struct op_error *err);
/** Take in the body of an entry of the build-id table. */
int op_perf_data_add_build_id(struct op_perf_data_header *header, uint16_t misc,
			      struct op_cursor in, struct op_error *err);

/** The build-id of @path in the table; an empty one if there is none. */
struct op_id op_perf_data_build_id(const struct op_perf_data_header *header, const char *path);

struct op_perf_data_counter *op_perf_data_counter(const struct op_perf_data_header *header,
						  uint64_t id);

/** The index of the event that @record belongs to. There must be an event. False if unknown. */
bool op_perf_data_event_of(const struct op_perf_data_header *header,
			   const struct perf_event_header *record, uint32_t *ret);

enum { OP_PERF_BUILD_ID_MAX = 20 };
