// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An input held in memory for tests. It is also a sink, so the result of one selection can be an
 * input of the next.
 */
#pragma once

#include "libformat/input.h"
#include "libutil/array.h"
#include "tests/unit/unit.h"

struct memory_window {
	struct op_range range;
	uint64_t stored, expired;
};

/*
 * A window's samples are in four parts. Part p is the series with the label cpu = p % 2, in image p
 * / 2.
 */
enum { PARTS = 4 };

struct memory_block {
	struct op_range range;
	uint8_t image;
	uint64_t counts[2];
};

/* Flush n lasts from time 1000 + 10n to 1010 + 10n. */
struct memory {
	struct op_input input;
	struct op_sink sink;
	OP_ARRAY(struct memory_window) windows;
	OP_ARRAY(struct memory_block) blocks;
	bool has_run[256];
	int data_reads;
};

static inline int memory_read_index(struct op_input *input, struct op_sink *sink,
				    struct op_error *err)
{
	const struct memory *memory = OP_CONTAINER_OF(input, struct memory, input);

	for (size_t i = 0; i < memory->windows.len; i++) {
		const struct memory_window *held = &memory->windows.items[i];
		struct op_counter counters[] = { { "E", OP_COUNTER_EXPIRED, held->expired },
						 { "E", OP_COUNTER_STORED, held->stored } };
		struct op_event event = { "E", "E", "", "events", 1, 0, true, true };
		struct op_run run = { .id = held->range.run, .events = &event, .event_count = 1 };
		struct op_window window = { held->range,
					    10 * (int64_t)held->range.first,
					    10 * (int64_t)held->range.last + 10,
					    1000,
					    counters,
					    2 };

		OP_TRY(op_sink_put(sink, run, &run, err));
		OP_TRY(op_sink_put(sink, window, &window, err));
	}
	return 0;
}

static inline int memory_read_data(struct op_input *input, struct op_sink *sink,
				   struct op_error *err)
{
	static const struct op_label labels[2][4] = {
		{ { "app", "a" }, { "cpu", "0" }, { "event", "E" }, { "path", "p" } },
		{ { "app", "a" }, { "cpu", "1" }, { "event", "E" }, { "path", "p" } },
	};
	struct memory *memory = OP_CONTAINER_OF(input, struct memory, input);

	memory->data_reads++;
	for (size_t i = 0; i < memory->blocks.len; i++) {
		const struct memory_block *held = &memory->blocks.items[i];
		struct op_entry entries[2];
		struct op_series series[2];
		struct op_block block = { .range = held->range,
					  .image = op_id_make(OP_ID_BUILD_ID, &held->image, 1),
					  .series = series };

		for (int cpu = 0; cpu < 2; cpu++) {
			entries[cpu] = (struct op_entry){ .count = held->counts[cpu] };
			if (held->counts[cpu])
				series[block.series_count++] =
					(struct op_series){ { labels[cpu], 4 }, &entries[cpu], 1 };
		}
		if (block.series_count)
			OP_TRY(op_sink_put(sink, block, &block, err));
	}
	return 0;
}

static inline bool ranges_meet(const struct op_range *a, uint64_t first, uint64_t last,
			       const struct op_run_id *run)
{
	return a->run.bytes[0] == run->bytes[0] && a->first <= last && first <= a->last;
}

static inline int memory_take_run(struct op_sink *sink, const struct op_run *run,
				  OP_UNUSED struct op_error *err)
{
	OP_CONTAINER_OF(sink, struct memory, sink)->has_run[run->id.bytes[0]] = true;
	return 0;
}

/*
 * As a sink, the input asserts what a store needs: records in order, and windows that do not
 * overlap.
 */
static inline int memory_take_window(struct op_sink *sink, const struct op_window *window,
				     OP_UNUSED struct op_error *err)
{
	struct memory *memory = OP_CONTAINER_OF(sink, struct memory, sink);
	const struct op_range *range = &window->range;
	struct memory_window held = { *range, window->counters[1].value,
				      window->counters[0].value };

	assert_true(memory->has_run[range->run.bytes[0]]);
	for (size_t i = 0; i < memory->windows.len; i++)
		assert_false(ranges_meet(&memory->windows.items[i].range, range->first, range->last,
					 &range->run));
	assert_true(op_array_push(&memory->windows, held));
	return 0;
}

static inline int memory_take_block(struct op_sink *sink, const struct op_block *block,
				    OP_UNUSED struct op_error *err)
{
	struct memory *memory = OP_CONTAINER_OF(sink, struct memory, sink);
	struct memory_block held = { .range = block->range, .image = block->image.bytes[0] };
	bool has_window = false;

	for (size_t i = 0; i < memory->windows.len; i++)
		has_window |= ranges_meet(&memory->windows.items[i].range, held.range.first,
					  held.range.first, &held.range.run);
	assert_true(has_window && block->series_count);
	for (size_t i = 0; i < block->series_count; i++)
		held.counts[*block->series[i].labels.items[1].value - '0'] =
			block->series[i].entries->count;
	assert_true(op_array_push(&memory->blocks, held));
	return 0;
}

static inline struct memory memory_make(void)
{
	return (struct memory){
		.input = { "memory", .read_index = memory_read_index,
			   .read_data = memory_read_data },
		.sink = { .run = memory_take_run,
			  .window = memory_take_window,
			  .block = memory_take_block },
	};
}

static inline void memory_deinit(struct memory *memory)
{
	op_array_deinit(&memory->windows);
	op_array_deinit(&memory->blocks);
}
