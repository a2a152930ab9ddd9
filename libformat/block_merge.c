// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/block_merge.h"

#include "libformat/process_totals.h"
#include "libutil/cleanup.h"
#include "libutil/hash.h"

#define NO_MEMORY UINT32_MAX

enum { FIRST_SLOT_COUNT = 16, DICT_ENTRY_COST = 64, SUM_COST = 8192 };

/* A hash set that numbers distinct nodes in order of arrival, in a third of an op_dict's memory. */
struct node_set {
	OP_ARRAY(struct op_node) nodes;
	/*
	 * Each slot is 0, or a node's number plus one with part of the node's hash in the unused
	 * high bits.
	 */
	uint32_t *slots;
	size_t slot_count;
};

struct amount {
	uint64_t count, weight;
};

struct sum {
	struct op_id image;
	enum op_block_kind kind;
	/* A set whose keys are each series' label keys and values, as consecutive strings. */
	struct op_dict series;
	/* A set whose keys are an image's id followed by its path. */
	struct op_dict images;
	struct node_set tree;
	/*
	 * Each distinct pair of series and key, stored as a node whose `parent` is the series'
	 * number.
	 */
	struct node_set cells;
	/* The count and weight of the cell with the same index. */
	OP_ARRAY(struct amount) amounts;
};

static uint64_t hash_node(const struct op_node *node)
{
	return op_hash_u64(op_hash_u64(node->key) ^ (uint64_t)node->parent << 24 ^ node->image);
}

/*
 * Return the slot that holds @node, or the free slot where it belongs. Comparing the hash bits in
 * *@tag first avoids most reads of the nodes themselves.
 */
static inline uint32_t *probe(const struct node_set *set, const struct op_node *node, uint32_t *tag)
{
	const uint32_t mask = (uint32_t)set->slot_count - 1;
	const uint64_t hash = hash_node(node);

	*tag = (uint32_t)(hash >> 32) & ~mask;
	for (uint32_t at = (uint32_t)hash;; at++) {
		uint32_t *slot = &set->slots[at & mask];

		if (!*slot || ((*slot & ~mask) == *tag &&
			       !memcmp(&set->nodes.items[(*slot & mask) - 1], node, sizeof(*node))))
			return slot;
	}
}

static size_t capacity(size_t slot_count)
{
	return slot_count / 4 * 3;
}

static bool make_room(struct node_set *set, size_t nodes)
{
	size_t count = set->slot_count ?: FIRST_SLOT_COUNT;

	while (capacity(count) < nodes)
		count *= 2;
	if (count == set->slot_count)
		return true;
	uint32_t *slots = calloc(count, sizeof(*slots));

	if (!slots)
		return false;
	free(set->slots);
	set->slots = slots;
	set->slot_count = count;
	for (uint32_t i = 0, tag; i < set->nodes.len; i++) {
		uint32_t *slot = probe(set, &set->nodes.items[i], &tag);

		*slot = tag | (i + 1);
	}
	return true;
}

static inline uint32_t number_of(struct node_set *set, struct op_node node)
{
	if (set->nodes.len >= capacity(set->slot_count) && !make_room(set, set->nodes.len + 1))
		return NO_MEMORY;
	uint32_t tag, *slot = probe(set, &node, &tag);

	if (!*slot && op_array_push(&set->nodes, node))
		*slot = tag | (uint32_t)set->nodes.len;
	return *slot ? (*slot ^ tag) - 1 : NO_MEMORY;
}

static void node_set_deinit(struct node_set *set)
{
	op_array_deinit(&set->nodes);
	free(OP_TAKE(set->slots));
}

void op_block_merge_deinit(struct op_block_merge *merge)
{
	for (size_t i = 0; i < op_dict_len(&merge->sums); i++) {
		struct sum *sum = op_dict_at(&merge->sums, i);

		op_dict_deinit(&sum->series);
		op_dict_deinit(&sum->images);
		node_set_deinit(&sum->tree);
		node_set_deinit(&sum->cells);
		op_array_deinit(&sum->amounts);
	}
	op_dict_deinit(&merge->sums);
	op_buffer_deinit(&merge->key);
	merge->bytes = 0;
}

/* ---- Adding ---- */

/*
 * Find or add `merge->key` in @dict, and empty that key for the next use. Returns the value, or
 * NULL without memory.
 */
static void *intern_key(struct op_block_merge *merge, struct op_dict *dict)
{
	struct op_buffer *key = &merge->key;
	bool added = false;
	void *value = key->failed ? NULL : op_dict_add(dict, key->data, key->len, &added);

	merge->bytes += added ? key->len + DICT_ENTRY_COST + (dict->value_size ? SUM_COST : 0) : 0;
	key->len = 0;
	return value;
}

/* Add @block's nodes to the sum's tree, and store the number that each has there in @numbers. */
static bool add_tree(struct op_block_merge *merge, struct sum *sum, const struct op_block *block,
		     uint32_t *numbers)
{
	OP_AUTO_FREE uint32_t *images = calloc(block->image_count + 1, sizeof(*images));

	/* Size the table once, because growing it in steps would rehash the nodes. */
	if (block->node_count && !make_room(&sum->tree, block->node_count))
		return false;
	for (size_t i = 0; images && i < block->image_count; i++) {
		op_buffer_add(&merge->key, &block->images[i].id, sizeof(struct op_id));
		op_buffer_add_string(&merge->key, block->images[i].path);
		const void *known = intern_key(merge, &sum->images);

		if (!known)
			return false;
		images[i] = op_dict_entry_of(known)->index;
	}
	for (size_t i = 0; images && i < block->node_count; i++) {
		struct op_node node = block->nodes[i];

		node.image = images[node.image];
		if (node.parent != OP_NO_PARENT)
			node.parent = numbers[node.parent];
		numbers[i] = number_of(&sum->tree, node);
		if (numbers[i] == NO_MEMORY)
			return false;
	}
	return images;
}

static bool add_series(struct op_block_merge *merge, struct sum *sum,
		       const struct op_series *series, const uint32_t *numbers)
{
	for (size_t i = 0; i < series->labels.len; i++) {
		op_buffer_add_string(&merge->key, series->labels.items[i].key);
		op_buffer_add_string(&merge->key, series->labels.items[i].value);
	}
	const void *known = intern_key(merge, &sum->series);
	const bool has_tree = op_block_kind_has_tree(sum->kind);

	for (size_t i = 0; known && i < series->len; i++) {
		const struct op_entry *entry = &series->entries[i];
		struct op_node cell = { .parent = op_dict_entry_of(known)->index,
					.key = has_tree ? numbers[entry->key] : entry->key };
		uint32_t at = number_of(&sum->cells, cell);

		if (at == NO_MEMORY ||
		    (at == sum->amounts.len && !op_array_push(&sum->amounts, (struct amount){ 0 })))
			return false;
		struct amount *amount = &sum->amounts.items[at];

		amount->count = op_add_saturating(amount->count, entry->count);
		amount->weight = op_add_saturating(amount->weight, entry->weight);
	}
	return known;
}

static size_t table_bytes(const struct sum *sum)
{
	return (sum->tree.nodes.len + sum->cells.nodes.len) * sizeof(struct op_node) +
	       (sum->tree.slot_count + sum->cells.slot_count) * sizeof(uint32_t) +
	       sum->amounts.len * sizeof(struct amount);
}

int op_block_merge_add(struct op_block_merge *merge, const struct op_block *block,
		       struct op_error *err)
{
	OP_AUTO_FREE uint32_t *numbers = calloc(block->node_count + 1, sizeof(*numbers));

	merge->sums.value_size = sizeof(struct sum);
	op_buffer_add(&merge->key, &block->image, sizeof(block->image));
	op_buffer_add_varint(&merge->key, block->kind);
	struct sum *sum = intern_key(merge, &merge->sums);

	if (!sum || !numbers)
		return op_fail_memory(err);
	size_t before = table_bytes(sum);

	sum->image = block->image;
	sum->kind = block->kind;
	if (!add_tree(merge, sum, block, numbers))
		return op_fail_memory(err);
	for (size_t i = 0; i < block->series_count; i++) {
		if (!add_series(merge, sum, &block->series[i], numbers))
			return op_fail_memory(err);
	}
	merge->bytes += table_bytes(sum) - before;
	return 0;
}

/* ---- Yielding ---- */

static bool unpack_labels(const struct op_dict_entry *packed, struct op_arena *arena,
			  struct op_labels *ret)
{
	const char *end = packed->key + packed->key_len;
	size_t strings = 0;

	for (const char *at = packed->key; at < end; at += strlen(at) + 1)
		strings++;
	struct op_label *labels = op_arena_alloc(arena, strings / 2 + 1, sizeof(*labels));

	*ret = (struct op_labels){ labels, strings / 2 };
	for (const char *at = packed->key; labels && at < end; labels++) {
		labels->key = at;
		labels->value = at + strlen(at) + 1;
		at = labels->value + strlen(labels->value) + 1;
	}
	return ret->items;
}

static bool list_series(struct sum *sum, struct op_arena *arena, struct op_series *series)
{
	const size_t count = sum->amounts.len;
	const struct op_node *cells = sum->cells.nodes.items;
	struct op_entry *entries = op_arena_alloc(arena, count + 1, sizeof(*entries));
	OP_AUTO_FREE size_t *next = calloc(op_dict_len(&sum->series) + 1, sizeof(*next));

	if (!entries || !next)
		return false;
	for (size_t i = 0; i < count; i++)
		series[cells[i].parent].len++;
	for (size_t i = 0; i < op_dict_len(&sum->series); i++)
		next[i + 1] = next[i] + series[i].len;
	for (size_t i = 0; i < count; i++) {
		const struct amount *amount = &sum->amounts.items[i];

		entries[next[cells[i].parent]++] =
			(struct op_entry){ cells[i].key, amount->count, amount->weight };
	}
	node_set_deinit(&sum->cells);
	for (size_t i = 0; i < op_dict_len(&sum->series); entries += series[i++].len) {
		op_sort_by_u64(entries, series[i].len, sizeof(*entries));
		series[i].entries = entries;
		if (!unpack_labels(sum->series.entries.items[i], arena, &series[i].labels))
			return false;
	}
	return true;
}

static int yield_sum(struct sum *sum, const struct op_range *range, struct op_sink *sink,
		     struct op_error *err)
{
	OP_AUTO(op_arena_deinit) struct op_arena arena = { 0 };
	size_t series_count = op_dict_len(&sum->series), image_count = op_dict_len(&sum->images);
	struct op_series *series = op_arena_alloc(&arena, series_count + 1, sizeof(*series));
	struct op_frame_image *images = op_arena_alloc(&arena, image_count + 1, sizeof(*images));

	if (!series || !images || !list_series(sum, &arena, series))
		return op_fail_memory(err);
	if (sum->kind == OP_BLOCK_PROCESSES &&
	    !op_process_totals_bound(series, &series_count, OP_JOINED_PROCESSES, &arena))
		return op_fail_memory(err);
	/* Free what is no longer needed now, because the sink needs memory to encode the block. */
	op_array_deinit(&sum->amounts);
	free(OP_TAKE(sum->tree.slots));
	for (size_t i = 0; i < image_count; i++) {
		const char *key = sum->images.entries.items[i]->key;

		memcpy(&images[i].id, key, sizeof(struct op_id));
		images[i].path = key + sizeof(struct op_id);
	}
	const struct op_block block = { .kind = sum->kind,
					.range = *range,
					.image = sum->image,
					.series = series,
					.series_count = series_count,
					.images = images,
					.image_count = image_count,
					.nodes = sum->tree.nodes.items,
					.node_count = sum->tree.nodes.len };

	return op_sink_put(sink, block, &block, err);
}

int op_block_merge_yield(struct op_block_merge *merge, const struct op_range *range,
			 struct op_sink *sink, struct op_error *err)
{
	int result = 0;

	for (size_t i = 0; result == 0 && i < op_dict_len(&merge->sums); i++)
		result = yield_sum(op_dict_at(&merge->sums, i), range, sink, err);
	op_block_merge_deinit(merge);
	return result;
}
