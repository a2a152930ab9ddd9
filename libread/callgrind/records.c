// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/callgrind/records.h"

#include "libutil/cleanup.h"
#include "libutil/text.h"

/* The file's events, and that of calls. */
enum { MAX_EVENTS = OP_CALLGRIND_MAX_EVENTS + 1, MAX_LABELS = 4 };

int op_callgrind_put_index(const struct op_callgrind_part *part, int64_t time, struct op_sink *sink,
			   struct op_error *err)
{
	const struct op_label labels[] = { { OP_RUN_BACKEND, OP_BACKEND_CALLGRIND },
					   { OP_RUN_EXACT, part->is_exact ? "yes" : "no" },
					   { OP_RUN_SCOPE, "process" },
					   { OP_RUN_SEPARATE, "kernel" } };
	struct op_event events[MAX_EVENTS];
	struct op_counter counters[2 * MAX_EVENTS];
	const size_t count = part->events.len;

	for (size_t i = 0; i < count; i++) {
		const struct op_callgrind_event *event = &part->events.items[i];

		events[i] = (struct op_event){ .key = event->name,
					       .name = event->name,
					       .description = event->description,
					       .unit = "events",
					       .count = 1,
					       .user = true };
		counters[2 * i] =
			(struct op_counter){ event->name, OP_COUNTER_TAKEN, event->total };
		counters[2 * i + 1] =
			(struct op_counter){ event->name, OP_COUNTER_STORED, event->total };
	}
	const struct op_run run = { part->id, { labels, OP_COUNT_OF(labels) }, events, count };
	const struct op_window window = { .range.run = part->id,
					  .utc_offset = time,
					  .counters = counters,
					  .counter_count = 2 * count };

	OP_TRY(op_sink_put(sink, run, &run, err));
	return op_sink_put(sink, window, &window, err);
}

static const struct op_callgrind_object *object_at(const struct op_callgrind_part *part,
						   size_t index)
{
	return op_dict_at(&part->objects, index);
}

static struct op_id image_id(const struct op_callgrind_part *part, const char *path)
{
	const uint64_t numbers[] = { OP_IMAGE_COUNTED, part->process };

	return op_synthetic_id(path, numbers, OP_COUNT_OF(numbers));
}

/*
 * The command is as it was typed, and may be a link or a script. The objects have real paths, so
 * the program is the one with the command's name, or else the only one that is no library.
 */
static const char *program_of(const struct op_callgrind_part *part)
{
	const char *program = NULL;
	size_t programs = 0;

	for (size_t i = 0; i < op_dict_len(&part->objects); i++) {
		const char *path = object_at(part, i)->path, *name = op_base_name(path);

		if (!strcmp(name, op_base_name(part->command)))
			return path;
		if (*path == '/' && !op_has_suffix(name, ".so") && !strstr(name, ".so.")) {
			program = path;
			programs++;
		}
	}
	if (programs == 1 && part->is_exact)
		return program;
	return *part->command ? part->command : OP_COUNTED_UNKNOWN_PATH;
}

/* What all the blocks of one part share. */
struct writer {
	const struct op_callgrind_part *part;
	const char *program;
	struct op_sink *sink;
	struct op_error *err;
};

static struct op_labels make_labels(const struct writer *w, const char *event, const char *path,
				    struct op_label room[MAX_LABELS])
{
	room[0] = (struct op_label){ OP_LABEL_APP, w->program };
	room[1] = (struct op_label){ OP_LABEL_EVENT, event };
	room[2] = (struct op_label){ OP_LABEL_PATH, path };
	room[3] = (struct op_label){ OP_LABEL_THREAD, w->part->thread };
	return (struct op_labels){ room, w->part->thread ? MAX_LABELS : MAX_LABELS - 1 };
}

static int put_object(const struct writer *w, const struct op_callgrind_object *object)
{
	const struct op_image image = { .id = image_id(w->part, object->path),
					.kind = OP_IMAGE_COUNTED,
					.name = object->path };
	const struct op_names names = { image.id, object->names.items, object->names.len };
	struct op_label labels[MAX_EVENTS][MAX_LABELS];
	struct op_series series[MAX_EVENTS];
	struct op_block block = {
		.kind = OP_BLOCK_FLAT, .range.run = w->part->id, .image = image.id, .series = series
	};

	for (size_t i = 0; i < w->part->events.len; i++) {
		const struct op_key_counts *counts = &object->counts[i];

		if (counts->entries.len)
			series[block.series_count++] =
				(struct op_series){ make_labels(w, w->part->events.items[i].name,
								object->path, labels[i]),
						    counts->entries.items, counts->entries.len };
	}
	OP_TRY(op_sink_put(w->sink, image, &image, w->err));
	OP_TRY(op_sink_put(w->sink, names, &names, w->err));
	return block.series_count ? op_sink_put(w->sink, block, &block, w->err) : 0;
}

/* The calls of a part, as a tree in which each calling line is a root above its callees. */
struct arc_tree {
	OP_ARRAY(struct op_frame_image) images;
	OP_ARRAY(struct op_node) nodes;
	OP_ARRAY(struct op_entry) entries;
	struct op_dict roots; /* the number of each root's node, by its object and key */
};

static void arc_tree_deinit(struct arc_tree *tree)
{
	op_array_deinit(&tree->images);
	op_array_deinit(&tree->nodes);
	op_array_deinit(&tree->entries);
	op_dict_deinit(&tree->roots);
}

static bool add_arc(struct arc_tree *tree, const uint64_t *calls)
{
	const struct op_callgrind_arc *arc = (const void *)op_dict_entry_of(calls)->key;
	const uint64_t caller[] = { arc->from_object, arc->from_key };
	bool added;
	uint32_t *root = op_dict_add(&tree->roots, caller, sizeof(caller), &added);

	if (!root)
		return false;
	if (added) {
		*root = (uint32_t)tree->nodes.len;
		if (!op_array_push(&tree->nodes, (struct op_node){ OP_NO_PARENT, arc->from_object,
								   arc->from_key }))
			return false;
	}
	return op_array_push(&tree->entries,
			     (struct op_entry){ tree->nodes.len, *calls, *calls }) &&
	       op_array_push(&tree->nodes, (struct op_node){ *root, arc->to_object, arc->to_key });
}

static int put_arcs(const struct writer *w)
{
	OP_AUTO(arc_tree_deinit) struct arc_tree tree = { .roots.value_size = sizeof(uint32_t) };
	const struct op_callgrind_part *part = w->part;
	struct op_label labels[MAX_LABELS];

	for (size_t i = 0; i < op_dict_len(&part->objects); i++) {
		const char *path = object_at(part, i)->path;

		if (!op_array_push(&tree.images,
				   (struct op_frame_image){ image_id(part, path), path }))
			return op_fail_memory(w->err);
	}
	for (size_t i = 0; i < op_dict_len(&part->arcs); i++) {
		if (!add_arc(&tree, op_dict_at(&part->arcs, i)))
			return op_fail_memory(w->err);
	}
	if (!tree.images.len || !tree.entries.len)
		return 0;
	/* An arc's callee says which image it counts for, so any image can hold the block. */
	const struct op_frame_image *holder = &tree.images.items[0];
	const struct op_series series = { make_labels(w, OP_COUNTED_CALLS, holder->path, labels),
					  tree.entries.items, tree.entries.len };
	const struct op_block block = { .kind = OP_BLOCK_ARC_CALLS,
					.range.run = part->id,
					.image = holder->id,
					.series = &series,
					.series_count = 1,
					.images = tree.images.items,
					.image_count = tree.images.len,
					.nodes = tree.nodes.items,
					.node_count = tree.nodes.len };

	return op_sink_put(w->sink, block, &block, w->err);
}

int op_callgrind_put_data(const struct op_callgrind_part *part, struct op_sink *sink,
			  struct op_error *err)
{
	const struct writer w = { part, program_of(part), sink, err };

	for (size_t i = 0; i < op_dict_len(&part->objects); i++)
		OP_TRY(put_object(&w, object_at(part, i)));
	return sink->block ? put_arcs(&w) : 0;
}
