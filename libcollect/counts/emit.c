// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/counts/emit.h"

#include <inttypes.h>
#include <stdio.h>

#include "libutil/cleanup.h"

/*
 * Encoding takes about 80 bytes for each cell of a block, several times what counting did. An image
 * with more cells than this gets several blocks, which bounds that peak.
 */
enum { MOST_BLOCK_CELLS = 1 << 15 };

/* One series, with its cells, or with as many of them as a block may have. */
struct slice {
	const struct op_live_series *series;
	const struct op_count_cell *cells;
	size_t len;
};

struct emitter {
	struct op_window_counts *counts;
	const struct op_run *run;
	struct op_range range;
	struct op_sink *sink;
	OP_ARRAY(struct slice) slices;

	/* The block being built. */
	struct op_arena arena;
	OP_ARRAY(struct op_series) series;
	OP_ARRAY(struct op_node) nodes;
	OP_ARRAY(struct op_frame_image) images;
	/*
	 * The block's callers and stacks, both sorted. `nodes` has a node for each caller, and then
	 * one for each stack's leaf.
	 */
	OP_ARRAY(uint64_t) callers; /* indexes into the tree */
	OP_ARRAY(uint64_t) stacks;
	/* These two give an index into `nodes` or `images`, plus one; 0 means not in the block. */
	uint32_t *node_numbers; /* for each node of the tree */
	struct op_intmap image_numbers; /* by the address of the op_image_path */
};

static void emitter_deinit(struct emitter *emitter)
{
	op_array_deinit(&emitter->slices);
	op_array_deinit(&emitter->series);
	op_array_deinit(&emitter->images);
	free(emitter->node_numbers);
}

static int put_image_once(struct op_live_image *image, struct op_intmap *done, struct op_sink *sink,
			  struct op_error *err)
{
	const struct op_names names = {
		.image = image->info.id,
		.items = image->unsaved_names.names.items,
		.len = image->unsaved_names.names.len,
	};

	if (op_intmap_get(done, image->serial))
		return 0;
	if (!op_intmap_put(done, image->serial, image))
		return op_fail_memory(err);
	OP_TRY(op_sink_put(sink, image, &image->info, err));
	return image->names_were_read ? op_sink_put(sink, names, &names, err) : 0;
}

static int put_images(const struct op_images *images, struct op_sink *sink, struct op_error *err)
{
	OP_AUTO(op_intmap_deinit) struct op_intmap done = { 0 };

	for (size_t i = 0; i < images->all.len; i++) {
		struct op_live_image *image = images->all.items[i];

		if (!op_image_is_counted(image))
			continue;
		/* Anonymous code refers to its application, which must therefore come first. */
		if (image->owner)
			OP_TRY(put_image_once(image->owner->image, &done, sink, err));
		OP_TRY(put_image_once(image, &done, sink, err));
	}
	return 0;
}

static const struct op_live_image *block_image(const struct slice *slice)
{
	const struct op_series_key *key = op_series_key_of(slice->series);

	return key->image_path ? key->image_path->image : key->app->image;
}

static bool holds_stacks(const struct slice *slice)
{
	return !op_series_key_of(slice->series)->image_path;
}

static int compare_blocks(const struct slice *a, const struct slice *b)
{
	return OP_COMPARE(block_image(a)->serial, block_image(b)->serial) ?:
		       OP_COMPARE(holds_stacks(a), holds_stacks(b));
}

static int compare_slices(const void *left, const void *right)
{
	const struct slice *a = left;
	const struct slice *b = right;

	return compare_blocks(a, b) ?: OP_COMPARE(a->cells, b->cells);
}

static bool slice_counts(struct emitter *emitter)
{
	struct op_window_counts *counts = emitter->counts;
	struct op_count_table *table = &counts->table;

	if (!op_count_table_settle(table))
		return false;
	for (size_t start = 0, len; start < table->len; start += len) {
		len = OP_MIN(op_count_table_series_len(table, start), (size_t)MOST_BLOCK_CELLS);
		const struct slice slice = { op_dict_at(&counts->series,
							table->cells[start].series),
					     table->cells + start, len };

		if (!op_array_push(&emitter->slices, slice))
			return false;
	}
	op_array_sort(&emitter->slices, compare_slices);
	return true;
}

static const char *decimal(struct op_arena *arena, uint32_t number)
{
	char text[12];

	snprintf(text, sizeof(text), "%" PRIu32, number);
	return op_arena_strdup(arena, text);
}

static bool build_labels(struct emitter *emitter, const struct op_series_key *key,
			 struct op_labels *ret)
{
	struct op_arena *arena = &emitter->arena;
	struct op_id_text app_id = op_id_text(&key->app->image->info.id);
	struct op_label labels[16 + OP_MAX_EXTRA_LABELS] = {
		{ OP_LABEL_EVENT, emitter->run->events[key->event].key },
		{ OP_LABEL_APP, key->app->path },
		{ OP_LABEL_APP_ID, op_arena_strdup(arena, app_id.text) },
		{ OP_LABEL_PATH, (key->image_path ?: key->app)->path },
	};
	size_t len = 4;

	if (emitter->counts->by_cpu)
		labels[len++] = (struct op_label){ OP_LABEL_CPU, decimal(arena, key->cpu) };
	if (emitter->counts->by_thread) {
		labels[len++] = (struct op_label){ OP_LABEL_TGID, decimal(arena, key->pid) };
		labels[len++] = (struct op_label){ OP_LABEL_TID, decimal(arena, key->tid) };
	}
	if (key->stack)
		labels[len++] =
			(struct op_label){ OP_LABEL_STACK,
					   key->stack == OP_SERIES_CUT_STACKS ? "cut" : "none" };
	len += op_extra_labels_list(&emitter->counts->extra_labels, key->extra, labels + len);
	for (size_t i = 0; i < len; i++) {
		if (!labels[i].value)
			return false;
	}
	op_labels_sort(labels, len);
	*ret = (struct op_labels){ op_arena_copy(arena, labels, len * sizeof(*labels)), len };
	return ret->items != NULL;
}

static bool add_series(struct emitter *emitter, const struct slice *slice)
{
	const struct op_count_table *table = &emitter->counts->table;
	struct op_entry *entries = op_arena_alloc(&emitter->arena, slice->len, sizeof(*entries));
	struct op_series series = { .entries = entries };
	size_t leaf = 0;

	if (!entries || !build_labels(emitter, op_series_key_of(slice->series), &series.labels))
		return false;
	for (const struct op_count_cell *cell = slice->cells; cell < slice->cells + slice->len;
	     cell++) {
		while (leaf < emitter->stacks.len && emitter->stacks.items[leaf] < cell->key)
			leaf++;
		if (cell == slice->cells || cell->key != cell[-1].key)
			entries[series.len++] = (struct op_entry){
				.key = holds_stacks(slice) ? emitter->callers.len + leaf : cell->key
			};
		entries[series.len - 1].count += cell->count;
		entries[series.len - 1].weight +=
			cell->count * slice->series->period +
			(table->excess ? table->excess[cell - table->cells] : 0);
	}
	return op_array_push(&emitter->series, series);
}

static bool list_stacks(struct emitter *emitter, const struct slice *slices, size_t count)
{
	for (const struct slice *slice = slices; slice < slices + count; slice++) {
		for (size_t i = 0; i < slice->len; i++) {
			if (!op_array_push(&emitter->stacks, slice->cells[i].key))
				return false;
		}
	}
	emitter->stacks.len = op_sort_unique_u64(emitter->stacks.items, emitter->stacks.len);
	return true;
}

/* List every caller in the block's stacks, in the tree's order, which has parents first. */
static bool list_callers(struct emitter *emitter)
{
	const struct op_stack_tree *tree = &emitter->counts->stacks;

	for (size_t i = 0; i < emitter->stacks.len; i++) {
		for (uint32_t at = op_stack_tree_leaf(tree, emitter->stacks.items[i]).parent;
		     at != OP_NO_PARENT && !emitter->node_numbers[at];
		     at = tree->nodes.items[at].parent) {
			if (!op_array_push(&emitter->callers, at))
				return false;
			emitter->node_numbers[at] = 1;
		}
	}
	op_sort_unique_u64(emitter->callers.items, emitter->callers.len);
	return true;
}

/*
 * Add @image_path to the block's `images` if it is new. Returns its index plus one, or 0 when
 * memory runs out.
 */
static uintptr_t number_image(struct emitter *emitter, const struct op_image_path *image_path)
{
	const struct op_frame_image image = { image_path->image->info.id, image_path->path };
	const void *known = op_intmap_get(&emitter->image_numbers, (uintptr_t)image_path);

	if (known)
		return (uintptr_t)known;
	if (!op_array_push(&emitter->images, image) ||
	    !op_intmap_put(&emitter->image_numbers, (uintptr_t)image_path,
			   (void *)emitter->images.len))
		return 0;
	return emitter->images.len;
}

static bool add_node(struct emitter *emitter, struct op_tree_node from)
{
	const uintptr_t image_number = number_image(emitter, from.frame.image_path);
	const struct op_node node = {
		.parent = from.parent == OP_NO_PARENT ? OP_NO_PARENT :
							emitter->node_numbers[from.parent] - 1,
		.image = (uint32_t)image_number - 1,
		.key = from.frame.key,
	};

	return image_number && op_array_push(&emitter->nodes, node);
}

static bool build_tree(struct emitter *emitter, const struct slice *slices, size_t count)
{
	struct op_stack_tree *tree = &emitter->counts->stacks;

	if (!list_stacks(emitter, slices, count) || !list_callers(emitter) ||
	    !op_array_reserve(&emitter->nodes, emitter->callers.len + emitter->stacks.len))
		return false;
	for (size_t i = 0; i < emitter->callers.len; i++) {
		emitter->node_numbers[emitter->callers.items[i]] = (uint32_t)i + 1;
		if (!add_node(emitter, tree->nodes.items[emitter->callers.items[i]]))
			return false;
	}
	for (size_t i = 0; i < emitter->stacks.len; i++) {
		if (!add_node(emitter, op_stack_tree_leaf(tree, emitter->stacks.items[i])))
			return false;
	}
	return true;
}

static bool build_block(struct emitter *emitter, const struct slice *slices, size_t count)
{
	if (holds_stacks(slices) && !build_tree(emitter, slices, count))
		return false;
	for (size_t i = 0; i < count; i++) {
		if (!add_series(emitter, &slices[i]))
			return false;
	}
	return true;
}

/* Memory peaks while the sink encodes a block, so what only building needs is freed first. */
static void end_building(struct emitter *emitter)
{
	for (size_t i = 0; i < emitter->callers.len; i++)
		emitter->node_numbers[emitter->callers.items[i]] = 0;
	op_intmap_deinit(&emitter->image_numbers);
	op_array_deinit(&emitter->callers);
	op_array_deinit(&emitter->stacks);
}

static void forget_block(struct emitter *emitter)
{
	op_array_deinit(&emitter->nodes);
	emitter->images.len = emitter->series.len = 0;
	op_arena_deinit(&emitter->arena);
}

static int put_block(struct emitter *emitter, const struct slice *slices, size_t count,
		     struct op_error *err)
{
	const bool built = build_block(emitter, slices, count);

	end_building(emitter);
	const struct op_block block = {
		.kind = holds_stacks(slices) ? OP_BLOCK_STACKS : OP_BLOCK_FLAT,
		.range = emitter->range,
		.image = block_image(slices)->info.id,
		.series = emitter->series.items,
		.series_count = emitter->series.len,
		.images = emitter->images.items,
		.image_count = emitter->images.len,
		.nodes = emitter->nodes.items,
		.node_count = emitter->nodes.len,
	};
	int result = built ? op_sink_put(emitter->sink, block, &block, err) : op_fail_memory(err);

	forget_block(emitter);
	return result;
}

/*
 * How many of @slices, which are @count in all, make up the next block. Of two slices of one series
 * the first is full, so they never share a block.
 */
static size_t block_length(const struct slice *slices, size_t count)
{
	size_t len = 1;

	for (size_t cells = slices[0].len; len < count; len++) {
		cells += slices[len].len;
		if (compare_blocks(&slices[0], &slices[len]) || cells > MOST_BLOCK_CELLS)
			break;
	}
	return len;
}

int op_window_counts_emit(struct op_window_counts *counts, const struct op_images *images,
			  const struct op_run *run, struct op_range range, struct op_sink *sink,
			  struct op_error *err)
{
	OP_AUTO(emitter_deinit)
	struct emitter emitter = { .counts = counts, .run = run, .range = range, .sink = sink };

	OP_TRY(put_images(images, sink, err));
	emitter.node_numbers = calloc(counts->stacks.nodes.len + 1, sizeof(*emitter.node_numbers));
	if (!emitter.node_numbers || !slice_counts(&emitter))
		return op_fail_memory(err);

	const struct slice *slices = emitter.slices.items;

	for (size_t start = 0, len; start < emitter.slices.len; start += len) {
		len = block_length(slices + start, emitter.slices.len - start);
		OP_TRY(put_block(&emitter, slices + start, len, err));
	}
	return op_process_counts_emit(&counts->processes, run, range, sink, err);
}
