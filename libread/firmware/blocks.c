// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/firmware/blocks.h"

#include "libutil/cleanup.h"

enum { MAX_LABELS = 6 };

struct block_builder {
	const struct op_pc_blocks *source;
	enum op_block_kind kind;
	struct op_id_text app_id;
	struct op_arena arena;
	OP_ARRAY(struct op_node) nodes;
	OP_ARRAY(struct op_series) series;
	struct op_dict node_numbers; /* by parent and key */
};

static struct block_builder block_builder(const struct op_pc_blocks *source,
					  enum op_block_kind kind)
{
	return (struct block_builder){ source, kind, op_id_text(&source->image->id),
				       .node_numbers.value_size = sizeof(uint32_t) };
}

static void block_builder_deinit(struct block_builder *b)
{
	op_arena_deinit(&b->arena);
	op_array_deinit(&b->nodes);
	op_array_deinit(&b->series);
	op_dict_deinit(&b->node_numbers);
}

/* Move *@node to its child for @key, which is added if it is new. */
static bool descend(struct block_builder *b, uint64_t key, uint32_t *node)
{
	const uint64_t place[] = { *node, key };
	bool added;
	uint32_t *number = op_dict_add(&b->node_numbers, place, sizeof(place), &added);

	if (!number)
		return false;
	if (added) {
		*number = (uint32_t)b->nodes.len;
		if (!op_array_push(&b->nodes, ((struct op_node){ *node, 0, key })))
			return false;
	}
	*node = *number;
	return true;
}

/* @entries must outlive the builder. @task is "" if the samples have none. */
static bool add_series(struct block_builder *b, const char *task, const struct op_entry *entries,
		       size_t len)
{
	const char *path = b->source->image->name;
	struct op_label *labels = op_arena_alloc(&b->arena, MAX_LABELS, sizeof(*labels));
	size_t count = 0;

	if (!labels)
		return false;
	labels[count++] = (struct op_label){ OP_LABEL_APP, path };
	labels[count++] = (struct op_label){ OP_LABEL_APP_ID, b->app_id.text };
	labels[count++] = (struct op_label){ OP_LABEL_EVENT, b->source->event };
	labels[count++] = (struct op_label){ OP_LABEL_PATH, path };
	if (b->kind == OP_BLOCK_STACKS)
		labels[count++] = (struct op_label){ OP_LABEL_STACK, "cut" };
	if (*task)
		labels[count++] = (struct op_label){ OP_LABEL_THREAD, task };
	return !len ||
	       op_array_push(&b->series, ((struct op_series){ { labels, count }, entries, len }));
}

static int put_block(const struct block_builder *b, struct op_sink *sink, struct op_error *err)
{
	const struct op_image *image = b->source->image;
	const struct op_frame_image where = { image->id, image->name };
	const struct op_block block = { .kind = b->kind,
					.range = b->source->range,
					.image = image->id,
					.series = b->series.items,
					.series_count = b->series.len,
					.images = b->nodes.len ? &where : NULL,
					.image_count = b->nodes.len > 0,
					.nodes = b->nodes.items,
					.node_count = b->nodes.len };

	return b->series.len ? op_sink_put(sink, block, &block, err) : 0;
}

/* Add one series for the @count contexts, which are all of one task. */
static bool add_task(struct block_builder *b, const struct op_pc_context *contexts, size_t count)
{
	struct op_entry *entries = op_arena_alloc(&b->arena, count, sizeof(*entries));

	for (size_t i = 0; entries && i < count; i++) {
		const struct op_pc_context *context = &contexts[i];
		uint32_t node = OP_NO_PARENT;

		entries[i] = (struct op_entry){ context->address, context->count, context->count };
		if (b->kind == OP_BLOCK_FLAT)
			continue;
		if ((context->caller && !descend(b, context->caller, &node)) ||
		    !descend(b, context->address, &node))
			return false;
		entries[i].key = node;
	}
	return entries && add_series(b, contexts->task, entries, op_pc_merge_hits(entries, count));
}

static int put_samples(const struct op_pc_blocks *source, struct op_sink *sink,
		       struct op_error *err)
{
	OP_AUTO(block_builder_deinit) struct block_builder b =
		block_builder(source, source->with_callers ? OP_BLOCK_STACKS : OP_BLOCK_FLAT);
	const struct op_pc_samples *samples = source->samples;
	const struct op_pc_context *contexts = samples->contexts.items;
	const size_t count = samples->contexts.len;

	if (!count && !add_series(&b, "", samples->hits.items, samples->hits.len))
		return op_fail_memory(err);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && contexts[end].task == contexts[first].task)
			end++;
		if (!add_task(&b, contexts + first, end - first))
			return op_fail_memory(err);
	}
	return put_block(&b, sink, err);
}

static int put_arcs(const struct op_pc_blocks *source, struct op_sink *sink, struct op_error *err)
{
	OP_AUTO(block_builder_deinit)
	struct block_builder b = block_builder(source, OP_BLOCK_ARC_CALLS);
	const size_t count = source->samples->arcs.len;
	struct op_entry *entries = op_arena_alloc(&b.arena, count + 1, sizeof(*entries));

	for (size_t i = 0; entries && i < count; i++) {
		const struct op_pc_arc *arc = &source->samples->arcs.items[i];
		uint32_t node = OP_NO_PARENT;

		if (!descend(&b, arc->from, &node) || !descend(&b, arc->to, &node))
			return op_fail_memory(err);
		entries[i] = (struct op_entry){ node, arc->calls, arc->calls };
	}
	if (!entries || !add_series(&b, "", entries, count))
		return op_fail_memory(err);
	return put_block(&b, sink, err);
}

int op_pc_blocks_put(const struct op_pc_blocks *blocks, struct op_sink *sink, struct op_error *err)
{
	OP_TRY(put_samples(blocks, sink, err));
	return put_arcs(blocks, sink, err);
}
