// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/spec/filter.h"

#include "libutil/cleanup.h"

struct taken_run {
	struct op_label separate; /* the one label that op_charged_app() needs */
	const char **events; /* the selected events' keys, followed by NULL */
};

/* The part of one block that passes the filter. */
struct remainder {
	struct op_filter *filter;
	const struct taken_run *run;
	struct op_block block;
	struct op_series *series;
	struct op_arena arena;
};

static struct op_filter *filter_of(struct op_sink *sink)
{
	return OP_CONTAINER_OF(sink, struct op_filter, sink);
}

static const struct taken_run *find_run(struct op_filter *filter, const struct op_run_id *id)
{
	return op_dict_find(&filter->runs, id, sizeof(*id));
}

static int filter_run(struct op_sink *sink, const struct op_run *run, struct op_error *err)
{
	struct op_filter *filter = filter_of(sink);
	struct op_arena *arena = &filter->runs.arena;
	const char *separate = op_labels_get(run->labels, OP_RUN_SEPARATE);

	if (find_run(filter, &run->id) || !op_spec_takes_run(filter->options.spec, run))
		return 0;
	struct taken_run taken = {
		{ OP_RUN_SEPARATE, op_arena_strdup(arena, separate ?: "") },
		op_arena_alloc(arena, run->event_count + 1, sizeof(*taken.events)),
	};
	struct taken_run *slot = op_dict_add(&filter->runs, &run->id, sizeof(run->id), NULL);

	if (!slot || !taken.separate.value || !taken.events)
		return op_fail_memory(err);
	*slot = taken;
	for (size_t i = 0; i < run->event_count; i++) {
		if (!op_spec_takes_event(filter->options.spec, &run->events[i]))
			continue;
		*taken.events = op_arena_strdup(arena, run->events[i].key);
		if (!*taken.events++)
			return op_fail_memory(err);
	}
	return op_sink_put(filter->target, run, run, err);
}

static int filter_window(struct op_sink *sink, const struct op_window *window, struct op_error *err)
{
	struct op_filter *filter = filter_of(sink);

	if (!find_run(filter, &window->range.run))
		return 0;
	return op_sink_put(filter->target, window, window, err);
}

static int filter_image(struct op_sink *sink, const struct op_image *image, struct op_error *err)
{
	struct op_filter *filter = filter_of(sink);
	enum op_image_kind *kind =
		op_dict_add(&filter->image_kinds, &image->id, sizeof(image->id), NULL);

	if (!kind)
		return op_fail_memory(err);
	*kind = image->kind;
	return op_sink_put(filter->target, image, image, err);
}

static int filter_names(struct op_sink *sink, const struct op_names *names, struct op_error *err)
{
	return op_sink_put(filter_of(sink)->target, names, names, err);
}

static bool takes_event(const struct taken_run *run, const char *key)
{
	for (const char **taken = run->events; key && *taken; taken++) {
		if (!strcmp(*taken, key))
			return true;
	}
	return false;
}

static bool takes_image(const struct remainder *left, struct op_labels labels,
			const struct op_id *id, const char *path)
{
	const struct op_filter *filter = left->filter;
	const enum op_image_kind *kind = op_dict_find(&filter->image_kinds, id, sizeof(*id));
	struct op_id app_id = { 0 };
	const struct op_sample_origin origin = {
		.run_labels = { &left->run->separate, 1 },
		.app = op_labels_get(labels, OP_LABEL_APP) ?: "",
		.app_id = &app_id,
		.path = path,
		.id = id,
		.kind = kind ? *kind : OP_IMAGE_FILE,
	};

	op_id_parse(op_labels_get(labels, OP_LABEL_APP_ID) ?: "", &app_id);
	return op_spec_takes_origin(filter->options.spec, filter->options.exclude_dependent,
				    &origin);
}

/*
 * Keep only the entries of @series whose innermost frame is in a selected image. Returns false when
 * memory runs out.
 */
static bool filter_leaves(struct remainder *left, struct op_series *series)
{
	enum { UNDECIDED, TAKEN, LEFT };
	const struct op_block *block = &left->block;
	struct op_entry *kept = op_arena_alloc(&left->arena, series->len + 1, sizeof(*kept));
	OP_AUTO_FREE uint8_t *verdicts = calloc(block->image_count + 1, 1);
	size_t count = 0;

	if (!kept || !verdicts)
		return false;
	for (size_t i = 0; i < series->len; i++) {
		uint32_t index = block->nodes[series->entries[i].key].image;
		const struct op_frame_image *image = &block->images[index];

		if (verdicts[index] == UNDECIDED)
			verdicts[index] =
				takes_image(left, series->labels, &image->id, image->path) ? TAKEN :
											     LEFT;
		if (verdicts[index] == TAKEN)
			kept[count++] = series->entries[i];
	}
	series->entries = kept;
	series->len = count;
	return true;
}

/* Totals by process cannot be divided by image or label, so they pass only with all the samples. */
static bool takes_whole_events(const struct op_filter *filter)
{
	const struct op_spec *spec = filter->options.spec;

	return !filter->options.exclude_dependent && !spec->bare_words.len && !spec->apps.len &&
	       !spec->images.len && !spec->excluded_images.len &&
	       op_spec_takes_labels(spec, (struct op_labels){ 0 });
}

static bool filter_series(struct remainder *left, struct op_series series)
{
	struct op_block *block = &left->block;

	if (!takes_event(left->run, op_labels_get(series.labels, OP_LABEL_EVENT)) ||
	    !op_spec_takes_labels(left->filter->options.spec, series.labels))
		return true;
	if (block->kind == OP_BLOCK_PROCESSES) {
		if (!takes_whole_events(left->filter))
			return true;
	} else if (block->kind != OP_BLOCK_FLAT) {
		if (!filter_leaves(left, &series))
			return false;
	} else if (!takes_image(left, series.labels, &block->image,
				op_labels_get(series.labels, OP_LABEL_PATH) ?: "")) {
		return true;
	}
	if (series.len)
		left->series[block->series_count++] = series;
	return true;
}

/* Drop the nodes that no entry reaches, and the images that no node is in. Order is kept. */
static bool prune_tree(struct remainder *left)
{
	struct op_block *block = &left->block;
	struct op_arena *arena = &left->arena;
	/* These map each old node and image to its new index plus 1, or to 0 if it is dropped. */
	uint32_t *node_at = op_arena_alloc(arena, block->node_count + 1, sizeof(*node_at));
	uint32_t *image_at = op_arena_alloc(arena, block->image_count + 1, sizeof(*image_at));
	struct op_node *nodes = op_arena_alloc(arena, block->node_count + 1, sizeof(*nodes));
	struct op_frame_image *images =
		op_arena_alloc(arena, block->image_count + 1, sizeof(*images));
	uint32_t node_count = 0, image_count = 0;

	if (!node_at || !image_at || !nodes || !images)
		return false;
	for (size_t i = 0; i < block->series_count; i++) {
		for (size_t j = 0; j < left->series[i].len; j++) {
			for (uint32_t at = (uint32_t)left->series[i].entries[j].key;
			     at != OP_NO_PARENT && !node_at[at]; at = block->nodes[at].parent)
				node_at[at] = image_at[block->nodes[at].image] = 1;
		}
	}
	for (size_t i = 0; i < block->image_count; i++) {
		if (image_at[i]) {
			images[image_count++] = block->images[i];
			image_at[i] = image_count;
		}
	}
	for (size_t i = 0; i < block->node_count; i++) {
		struct op_node node = block->nodes[i];

		if (!node_at[i])
			continue;
		if (node.parent != OP_NO_PARENT)
			node.parent = node_at[node.parent] - 1;
		node.image = image_at[node.image] - 1;
		nodes[node_count++] = node;
		node_at[i] = node_count;
	}
	for (size_t i = 0; i < block->series_count; i++) {
		/* The entries are writable, because filter_leaves() copied them. */
		struct op_entry *entries = (struct op_entry *)left->series[i].entries;

		for (size_t j = 0; j < left->series[i].len; j++)
			entries[j].key = node_at[entries[j].key] - 1;
	}
	block->nodes = nodes;
	block->node_count = node_count;
	block->images = images;
	block->image_count = image_count;
	return true;
}

static void remainder_deinit(struct remainder *left)
{
	op_arena_deinit(&left->arena);
}

static size_t count_entries(const struct op_block *block)
{
	size_t count = 0;

	for (size_t i = 0; i < block->series_count; i++)
		count += block->series[i].len;
	return count;
}

static int filter_block(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	struct op_filter *filter = filter_of(sink);
	OP_AUTO(remainder_deinit)
	struct remainder left = { .filter = filter,
				  .run = find_run(filter, &block->range.run),
				  .block = *block };

	if (!left.run)
		return 0;
	left.series = op_arena_alloc(&left.arena, block->series_count + 1, sizeof(*left.series));
	if (!left.series)
		return op_fail_memory(err);
	left.block.series = left.series;
	left.block.series_count = 0;
	for (size_t i = 0; i < block->series_count; i++) {
		if (!filter_series(&left, block->series[i]))
			return op_fail_memory(err);
	}
	if (block->kind != OP_BLOCK_PROCESSES)
		filter->removed_any |= count_entries(&left.block) < count_entries(block);
	if (!left.block.series_count)
		return 0;
	if (op_block_kind_has_tree(block->kind) && !prune_tree(&left))
		return op_fail_memory(err);
	return op_sink_put(filter->target, block, &left.block, err);
}

void op_filter_init(struct op_filter *filter, const struct op_filter_options *options,
		    struct op_sink *target)
{
	*filter = (struct op_filter){
		.sink = { .run = filter_run,
			  .window = target->window ? filter_window : NULL,
			  .image = target->image || target->block ? filter_image : NULL,
			  .names = target->names ? filter_names : NULL,
			  .block = target->block ? filter_block : NULL },
		.target = target,
		.options = *options,
		.runs.value_size = sizeof(struct taken_run),
		.image_kinds.value_size = sizeof(enum op_image_kind),
	};
}

void op_filter_deinit(struct op_filter *filter)
{
	op_dict_deinit(&filter->runs);
	op_dict_deinit(&filter->image_kinds);
}
