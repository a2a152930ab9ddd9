// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/check.h"

#include <inttypes.h>

#include "libformat/limits.h"
#include "libformat/process_totals.h"
#include "libutil/array.h"
#include "libutil/cleanup.h"

#define REQUIRE(condition, problem) \
	do { \
		if (!(condition)) \
			return op_fail(err, EINVAL, problem); \
	} while (0)

int op_check_limit(uint64_t count, size_t limit, const char *what, struct op_error *err)
{
	if (count > limit)
		return op_fail(err, E2BIG, "%" PRIu64 " %s are over the limit of %zu", count, what,
			       limit);
	return 0;
}

int op_check_id(const struct op_id *id, struct op_error *err)
{
	REQUIRE(id->kind >= OP_ID_BUILD_ID && id->kind <= OP_ID_MARKED &&
			id->len > (id->kind == OP_ID_MARKED ? OP_MARK_SIZE : 0) &&
			id->len <= (id->kind == OP_ID_MARKED ? OP_ID_MAX : OP_BUILD_ID_MAX),
		"an image has no valid identity");
	return 0;
}

static int check_labels(struct op_labels labels, struct op_error *err)
{
	OP_TRY(op_check_limit(labels.len, OP_LIMIT_LABELS, "labels", err));
	for (size_t i = 1; i < labels.len; i++)
		REQUIRE(strcmp(labels.items[i - 1].key, labels.items[i].key) < 0,
			"labels are repeated or out of order");
	return 0;
}

static int check_range(const struct op_range *range, struct op_error *err)
{
	REQUIRE(range->first <= range->last, "a range of flushes ends before it starts");
	return 0;
}

int op_check_run(const struct op_run *run, struct op_error *err)
{
	OP_TRY(op_check_limit(run->event_count, OP_LIMIT_EVENTS, "events", err));
	for (size_t i = 0; i < run->event_count; i++) {
		for (size_t j = 0; j < i; j++)
			REQUIRE(strcmp(run->events[i].key, run->events[j].key) != 0,
				"two events have the same key");
	}
	return check_labels(run->labels, err);
}

int op_check_window(const struct op_window *window, struct op_error *err)
{
	int64_t utc;

	REQUIRE(!__builtin_add_overflow(window->start, window->utc_offset, &utc) &&
			!__builtin_add_overflow(window->end, window->utc_offset, &utc) &&
			!__builtin_sub_overflow(window->end, window->start, &utc),
		"a window's time is out of range");
	OP_TRY(op_check_limit(window->counter_count, OP_LIMIT_COUNTERS, "counters", err));
	return check_range(&window->range, err);
}

int op_check_image(const struct op_image *image, struct op_error *err)
{
	REQUIRE(image->kind >= OP_IMAGE_FILE && image->kind <= UINT8_MAX,
		"an image's kind is not valid");
	REQUIRE(image->word_size == 0 || image->word_size == 4 || image->word_size == 8,
		"an image's word size is not 4 or 8");
	if (image->kind == OP_IMAGE_ANON) {
		OP_TRY(op_check_id(&image->owner, err));
		REQUIRE(image->start <= image->end, "an anonymous range ends before it starts");
	}
	OP_TRY(op_check_limit(image->segment_count, OP_LIMIT_SEGMENTS, "segments", err));
	return op_check_id(&image->id, err);
}

int op_check_names(const struct op_names *names, struct op_error *err)
{
	for (size_t i = 0; i < names->len; i++) {
		const struct op_name *name = &names->items[i];

		REQUIRE(!i || name[-1].start <= name->start, "names are out of order");
		REQUIRE(name->size <= UINT64_MAX - name->start, "a name's range wraps around");
	}
	return op_check_id(&names->image, err);
}

static int check_tree(const struct op_block *block, struct op_error *err)
{
	OP_TRY(op_check_limit(block->image_count, OP_LIMIT_FRAME_IMAGES, "images", err));
	OP_TRY(op_check_limit(block->node_count, OP_LIMIT_NODES, "stack nodes", err));
	for (size_t i = 0; i < block->image_count; i++)
		OP_TRY(op_check_id(&block->images[i].id, err));

	OP_AUTO_FREE uint16_t *depths = calloc(block->node_count + 1, sizeof(*depths));

	if (!depths)
		return op_fail_memory(err);
	for (size_t i = 0; i < block->node_count; i++) {
		const struct op_node *node = &block->nodes[i];

		REQUIRE(node->image < block->image_count, "a frame's image is not in the table");
		REQUIRE(node->parent == OP_NO_PARENT || node->parent < i,
			"a frame comes before its caller");
		depths[i] = node->parent == OP_NO_PARENT ? 1 : depths[node->parent] + 1;
		OP_TRY(op_check_limit(depths[i], OP_LIMIT_TREE_DEPTH, "frames of a stack", err));
	}
	return 0;
}

static int check_process(const struct op_block *block, const struct op_series *series,
			 struct op_error *err)
{
	REQUIRE(op_id_equal(&block->image, &OP_PROCESSES_ID), "totals by process have an image");
	REQUIRE(op_labels_get(series->labels, OP_LABEL_EVENT), "a process lacks its event");
	REQUIRE(series->len == 1 && !series->entries->key && series->entries->count,
		"a process has other than one total");
	return 0;
}

static int check_series(const struct op_block *block, const struct op_series *series,
			struct op_error *err)
{
	OP_TRY(check_labels(series->labels, err));
	if (block->kind == OP_BLOCK_PROCESSES)
		return check_process(block, series, err);
	REQUIRE(op_labels_get(series->labels, OP_LABEL_EVENT) &&
			op_labels_get(series->labels, OP_LABEL_APP) &&
			op_labels_get(series->labels, OP_LABEL_PATH),
		"a series lacks its event, app or path");
	for (size_t i = 0; i < series->len; i++) {
		const struct op_entry *entry = &series->entries[i];

		REQUIRE(!i || entry[-1].key < entry->key, "keys are repeated or out of order");
		REQUIRE(entry->count, "a count is zero");
		if (block->kind == OP_BLOCK_FLAT)
			continue;
		REQUIRE(entry->key < block->node_count, "a key is not a node of the tree");
		REQUIRE(block->kind == OP_BLOCK_STACKS ||
				block->nodes[entry->key].parent != OP_NO_PARENT,
			"an arc has no caller");
	}
	return 0;
}

static int check_series_differ(const struct op_block *block, struct op_error *err)
{
	OP_AUTO_FREE struct op_labels *sets = calloc(block->series_count + 1, sizeof(*sets));

	if (!sets)
		return op_fail_memory(err);
	for (size_t i = 0; i < block->series_count; i++)
		sets[i] = block->series[i].labels;
	op_sort(sets, block->series_count, sizeof(*sets), op_compare_labels);
	for (size_t i = 1; i < block->series_count; i++)
		REQUIRE(op_compare_labels(&sets[i - 1], &sets[i]),
			"two series have the same labels");
	return 0;
}

int op_check_block(const struct op_block *block, struct op_error *err)
{
	uint64_t entries = 0, labels = 0;

	REQUIRE(block->kind <= OP_BLOCK_PROCESSES, "a block is of an unknown kind");
	REQUIRE(op_block_kind_has_tree(block->kind) || !(block->image_count || block->node_count),
		"a flat block has a tree");
	OP_TRY(op_check_id(&block->image, err));
	OP_TRY(check_range(&block->range, err));
	OP_TRY(check_tree(block, err));
	OP_TRY(op_check_limit(block->series_count, OP_LIMIT_SERIES, "series", err));
	for (size_t i = 0; i < block->series_count; i++) {
		entries += block->series[i].len;
		labels += block->series[i].labels.len;
		OP_TRY(op_check_limit(entries, OP_LIMIT_ENTRIES, "entries", err));
		OP_TRY(op_check_limit(labels, OP_LIMIT_BLOCK_LABELS, "labels", err));
		OP_TRY(check_series(block, &block->series[i], err));
	}
	return check_series_differ(block, err);
}
