// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A recorder's latest windows, in memory. They are kept as chunks of the file format, which are
 * small, and the oldest make room for new ones.
 */
#pragma once

#include "libcollect/recorder/output.h"
#include "libformat/catalog.h"
#include "libformat/codec/chunk.h"
#include "libmachine/event.h"
#include "optop/samples/source.h"

enum { MAX_RECENT_WINDOWS = 300, MAX_RECENT_BYTES = 16 << 20 };

/** The windows of one flush, with their blocks. */
struct recent_flush {
	int64_t start, end; /* nanoseconds since 1970 */
	uint64_t weights[OP_MAX_EVENTS]; /* in the order of the run's events */
	struct op_buffer windows, blocks;
};

struct recent {
	struct op_window_output output; /* give this to the recorder */
	struct op_span held; /* flushes that start in this span are the last to go */
	uint64_t forgotten; /* how many flushes have had to go */
	OP_ARRAY(struct recent_flush) flushes; /* the oldest first */

	struct op_sink sink;
	struct recent_flush pending;
	struct op_buffer run;
	op_strings events; /* the keys of the run's events */
	/* The recorder gives each name only once, so names are kept apart from the flushes. */
	struct op_catalog catalog;
	size_t catalog_limit; /* beyond this many bytes, what nothing uses is dropped */
	struct op_packer packer;
	struct op_unpacker unpacker;
	struct op_arena arena;
};

/** Set up the zeroed @recent, which must then not be moved. */
void recent_init(struct recent *recent);
void recent_deinit(struct recent *recent);

/** Append an interval for each flush, with the load of the event whose key is @event. */
bool recent_list_intervals(const struct recent *recent, const char *event, intervals *list);

/** The flushes that start in `span`, as an input. It needs no closing. */
struct recent_input {
	struct op_input input;
	struct recent *recent;
	struct op_span span;
};

struct recent_input recent_read(struct recent *recent, struct op_span span);
