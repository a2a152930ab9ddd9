// SPDX-License-Identifier: GPL-2.0-or-later
/* Feeding the collector in a test, and a sink that turns what it emits into text. */
#pragma once

#include <inttypes.h>
#include <sys/stat.h>

#include "libcollect/core/internal.h"
#include "libutil/buffer.h"
#include "libutil/cleanup.h"
#include "libutil/clock.h"
#include "libutil/text.h"
#include "tests/unit/collect/made_up.h"
#include "tests/unit/unit.h"

static inline struct op_collector *new_collector(struct op_collector_options options)
{
	struct op_collector *collector;
	struct op_error err;

	assert_ok(op_collector_create(&options, &err, &collector));
	return collector;
}

static inline void apply(struct op_collector *collector, struct op_change change)
{
	struct op_error err;

	assert_ok(op_collector_change(collector, &change, &err));
}

static inline void start_program(struct op_collector *collector, uint32_t pid, const char *path)
{
	apply(collector, task_change(OP_CHANGE_EXEC, pid, pid, 0));
	apply(collector, map_change(pid, 0x1000, 0x2000, 0, path));
}

/* A time after that at which the test wrote its files. */
static inline uint64_t later(void)
{
	return (uint64_t)(op_now(CLOCK_MONOTONIC) + 10 * OP_NS_PER_SECOND);
}

/* Map all of the real file @name at @start. */
static inline void map_file(struct op_collector *collector, uint32_t pid, uint64_t start,
			    const char *name)
{
	OP_AUTO_FREE char *path = realpath(name, NULL);
	struct stat status;

	assert_int_equal(stat(name, &status), 0);
	apply(collector, (struct op_change){ OP_CHANGE_MAP, later(), pid, pid,
					     .map = { .start = start,
						      .end = start + (uint64_t)status.st_size,
						      .offset = 0,
						      .path = path,
						      .device = status.st_dev,
						      .inode = status.st_ino } });
}

static inline void map_kernel(struct op_collector *collector, enum op_image_kind kind,
			      uint64_t start, uint64_t size, const char *name)
{
	apply(collector, kernel_change(kind, start, size, name));
}

static inline void hit(struct op_collector *collector, uint32_t pid, uint64_t address)
{
	struct op_sample sample = sample_at(pid, address);

	op_collector_sample(collector, &sample);
}

struct transcript {
	struct op_sink sink;
	struct op_buffer text;
};

static inline void write_frames(struct op_buffer *text, const struct op_block *block, uint32_t leaf)
{
	for (uint32_t at = leaf; at != OP_NO_PARENT; at = block->nodes[at].parent)
		op_buffer_printf(text, "%s%s+%" PRIx64, at == leaf ? "" : "<",
				 op_base_name(block->images[block->nodes[at].image].path),
				 block->nodes[at].key);
}

/* A line for each entry: "APP IMAGE+KEY xCOUNT", then what is out of the ordinary. */
static inline void write_entry(struct op_buffer *text, const struct op_block *block,
			       struct op_labels labels, const struct op_entry *entry)
{
	static const char *const optional[] = { OP_LABEL_CPU, OP_LABEL_TID, OP_LABEL_STACK };

	op_buffer_printf(text, "%s ", op_base_name(op_labels_get(labels, OP_LABEL_APP)));
	if (block->kind == OP_BLOCK_FLAT)
		op_buffer_printf(text, "%s+%" PRIx64,
				 op_base_name(op_labels_get(labels, OP_LABEL_PATH)), entry->key);
	else
		write_frames(text, block, (uint32_t)entry->key);
	op_buffer_printf(text, " x%" PRIu64, entry->count);
	if (entry->weight != entry->count * PERIOD)
		op_buffer_printf(text, " weight=%" PRIu64, entry->weight);
	if (strcmp(op_labels_get(labels, OP_LABEL_EVENT), "TIMER") != 0)
		op_buffer_printf(text, " %s", op_labels_get(labels, OP_LABEL_EVENT));
	for (size_t i = 0; i < OP_COUNT_OF(optional); i++) {
		if (op_labels_get(labels, optional[i]))
			op_buffer_printf(text, " %s=%s", optional[i],
					 op_labels_get(labels, optional[i]));
	}
	op_buffer_printf(text, "\n");
}

static inline int write_block(struct op_sink *sink, const struct op_block *block,
			      OP_UNUSED struct op_error *err)
{
	for (size_t i = 0; i < block->series_count; i++) {
		for (size_t j = 0; j < block->series[i].len; j++)
			write_entry(&OP_CONTAINER_OF(sink, struct transcript, sink)->text, block,
				    block->series[i].labels, &block->series[i].entries[j]);
	}
	return 0;
}

static inline int write_names(struct op_sink *sink, const struct op_names *names,
			      OP_UNUSED struct op_error *err)
{
	for (size_t i = 0; i < names->len; i++)
		op_buffer_printf(&OP_CONTAINER_OF(sink, struct transcript, sink)->text,
				 "name %s %" PRIx64 "+%" PRIx64 "\n", names->items[i].name,
				 names->items[i].start, names->items[i].size);
	return 0;
}

/** Emit, compare with @expected, and clear as a flush does. */
static inline void assert_flush(struct op_collector *collector, const char *expected)
{
	struct transcript transcript = { .sink = { .names = write_names, .block = write_block } };
	const struct op_run run = replay_run();
	struct op_error err;

	assert_ok(
		op_collector_emit(collector, &run, (struct op_range){ 0 }, &transcript.sink, &err));
	assert_string_equal(op_buffer_text(&transcript.text), expected);
	op_buffer_deinit(&transcript.text);

	const struct op_event_fates total = op_fates_total(op_collector_fates(collector));

	assert_int_equal(total.taken, total.fates[OP_FATE_STORED] + total.fates[OP_FATE_IDLE] +
					      op_fates_dropped(&total));
	op_collector_clear(collector);
}

static inline uint64_t fate_count(const struct op_collector *collector, enum op_fate fate)
{
	return op_fates_total(&collector->window.fates).fates[fate];
}
