// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reading blocks of counts: each series is filtered by the specification and added to its bucket.
 * loading.h declares op_loading_take_block().
 */
#include "libprofile/model/loading.h"

#define NOT_MAPPED OP_NO_PARENT

/* One series being read. */
struct series_reader {
	struct op_profile *profile;
	const struct op_profile_options *options;
	const struct op_profile_run *run;
	struct op_bucket_key key; /* complete except for `image_ref` and `charged` */
};

/* A cache of the bucket that the current series uses for one of the block's images. */
struct leaf_image {
	size_t series; /* the index plus 1 of the series that `bucket` belongs to */
	struct op_bucket *bucket; /* NULL if the series' samples in it are filtered out */
};

/* The state for reading one block's tree of stack frames. */
struct tree_reader {
	const struct op_block *block;
	OP_ARRAY(struct leaf_image) images;
	OP_ARRAY(uint32_t) frames; /* for each node, its index in the profile, or NOT_MAPPED */
	OP_ARRAY(uint32_t) path; /* scratch space */
};

static void tree_reader_deinit(struct tree_reader *tree)
{
	op_array_deinit(&tree->images);
	op_array_deinit(&tree->frames);
	op_array_deinit(&tree->path);
}

static bool keep_label(struct op_profile *profile, struct op_labels labels, const char *key,
		       const char **ret)
{
	const char *value = op_labels_get(labels, key);

	*ret = value ? op_dict_intern(&profile->strings, value) : NULL;
	return !value || *ret;
}

static bool read_labels(struct series_reader *reader, struct op_labels labels)
{
	struct op_profile *profile = reader->profile;
	struct op_id app_id = { 0 };

	for (int axis = 0; axis < OP_AXIS_COUNT; axis++) {
		const char *value = op_labels_get(labels, op_axes[axis].label);

		profile->recorded_axes[axis] |= value != NULL;
		if (!value || reader->options->merge.axes[axis])
			continue;
		reader->key.labels[axis] = op_dict_intern(&profile->strings, value);
		if (!reader->key.labels[axis])
			return false;
	}
	profile->recorded_axes[OP_AXIS_CGROUP] |= op_labels_cgroup(labels) != NULL;
	profile->recorded_thread_names |= op_labels_get(labels, OP_LABEL_THREAD) != NULL;
	if (reader->options->by && !(reader->key.owner = op_owners_find(&profile->owners, labels)))
		return false;
	if (reader->options->data &&
	    (!keep_label(profile, labels, OP_LABEL_MAPPING, &reader->key.mapping) ||
	     !keep_label(profile, labels, OP_LABEL_VARIABLE, &reader->key.variable) ||
	     !keep_label(profile, labels, OP_LABEL_DIRECTION, &reader->key.direction) ||
	     !keep_label(profile, labels, OP_LABEL_REASON, &reader->key.reason)))
		return false;
	if (reader->options->regions &&
	    !keep_label(profile, labels, OP_LABEL_REGION, &reader->key.region))
		return false;
	op_id_parse(op_labels_get(labels, OP_LABEL_APP_ID) ?: "", &app_id);
	reader->key.app = op_profile_add_image_ref(
		profile, op_labels_get(labels, OP_LABEL_APP) ?: "", &app_id);
	return reader->key.app;
}

static bool read_context(struct series_reader *reader, const struct op_range *range,
			 struct op_labels labels)
{
	struct op_profile *profile = reader->profile;

	reader->key.context = op_sample_contexts_find(&profile->contexts, &profile->time_series,
						      &profile->owners, range, labels);
	return reader->key.context;
}

/*
 * Find or create the bucket for the series' samples in the image @id. *@ret is set to NULL if those
 * samples are filtered out.
 */
static int find_bucket(const struct series_reader *reader, const struct op_id *id, const char *path,
		       struct op_error *err, struct op_bucket **ret)
{
	const struct op_profile_options *options = reader->options;
	struct op_profile *profile = reader->profile;
	struct op_profile_image *image = op_profile_add_image(profile, id, path);
	struct op_bucket_key key = reader->key;

	if (!image)
		return op_fail_memory(err);
	const struct op_sample_origin origin = { .run_labels = reader->run->labels,
						 .app = key.app->path,
						 .app_id = &key.app->id,
						 .path = path,
						 .id = &image->about.id,
						 .kind = image->about.kind };
	enum op_image_role role = op_image_role(&origin);
	bool itself = role == OP_ROLE_PROGRAM, dependent = role == OP_ROLE_DEPENDENT;

	*ret = NULL;
	if (!op_spec_takes_origin(options->spec, options->exclude_dependent, &origin))
		return 0;
	image->foreign |= reader->run->foreign;
	if (image->about.kind == OP_IMAGE_KERNEL && !image->vmlinux)
		image->vmlinux = op_labels_get(reader->run->labels, OP_RUN_VMLINUX);
	key.image_ref = op_profile_add_image_path(profile, image, itself ? key.app->path : path);
	if (!key.image_ref)
		return op_fail_memory(err);
	if (itself)
		key.app = key.image_ref;
	key.charged = dependent && !options->merge.libraries ? key.app : key.image_ref;
	*ret = op_dict_add(&profile->bucket_table, &key, sizeof(key), NULL);
	if (!*ret)
		return op_fail_memory(err);
	(*ret)->key = key;
	return 0;
}

static void count_filtered(const struct series_reader *reader, uint64_t count)
{
	op_increase(&reader->key.event->accounting.filtered, count);
}

/* Count samples that find_bucket() has left out for their image. */
static void count_filtered_image(const struct series_reader *reader, uint64_t count)
{
	struct op_missed_cost *missed = &reader->profile->missed_cost;
	const char *word = op_spec_word_for_program(reader->options->spec, reader->key.app->path);

	count_filtered(reader, count);
	if (!word || reader->options->exclude_dependent)
		return;
	missed->word = missed->word ?: op_dict_intern(&reader->profile->strings, word);
	op_increase(&missed->samples, count);
}

static void count_filtered_series(const struct series_reader *reader,
				  const struct op_series *series)
{
	const uint64_t count = op_entries_tally(series->entries, series->len).count;

	count_filtered(reader, count);
	op_increase(&reader->key.event->filtered_by_label, count);
}

static bool add_to_total(const struct series_reader *reader, const struct op_block *block,
			 struct op_bucket *bucket, struct op_tally tally)
{
	op_tally_add(&bucket->total, tally);
	return !reader->options->timeline ||
	       op_time_series_add(
		       &reader->profile->time_series, &block->range, bucket->key.event,
		       bucket->key.owner ? bucket->key.owner->label : bucket->key.app->path, tally);
}

static int read_flat(const struct series_reader *reader, const struct op_block *block,
		     const struct op_series *series, struct op_error *err)
{
	const char *path = op_labels_get(series->labels, OP_LABEL_PATH) ?: "";
	struct op_tally total = op_entries_tally(series->entries, series->len);
	struct op_bucket *bucket;

	OP_TRY(find_bucket(reader, &block->image, path, err, &bucket));
	if (!bucket) {
		count_filtered_image(reader, total.count);
		return 0;
	}
	if (!add_to_total(reader, block, bucket, total))
		return op_fail_memory(err);
	if (reader->options->detail != OP_DETAIL_IMAGES &&
	    !op_key_counts_add_sorted(&bucket->addresses, series->entries, series->len))
		return op_fail_memory(err);
	return 0;
}

static bool add_frame(struct op_profile *profile, const struct op_frame_image *where,
		      uint32_t parent, uint64_t key, uint32_t *ret)
{
	struct op_profile_image *image = op_profile_add_image(profile, &where->id, where->path);

	if (!image ||
	    (!image->image_ref && !op_profile_add_image_path(profile, image, where->path)))
		return false;
	uint64_t identity[] = { (uint64_t)parent << 32 | op_dict_entry_of(image)->index, key };
	struct op_frame *frame = op_dict_add(&profile->frames, identity, sizeof(identity), NULL);

	if (!frame)
		return false;
	*frame = (struct op_frame){ parent, image, key };
	*ret = op_dict_entry_of(frame)->index;
	return true;
}

/*
 * Copy the node @leaf and its callers into the profile's frames. Doing so on demand leaves out the
 * nodes that only filtered samples reach.
 */
static bool map_node(struct op_profile *profile, struct tree_reader *tree, uint32_t leaf)
{
	const struct op_node *nodes = tree->block->nodes;
	uint32_t *frames = tree->frames.items;

	for (uint32_t at = leaf; at != OP_NO_PARENT && frames[at] == NOT_MAPPED;
	     at = nodes[at].parent) {
		if (!op_array_push(&tree->path, at))
			return false;
	}
	while (tree->path.len) {
		uint32_t at = tree->path.items[--tree->path.len];
		const struct op_node *node = &nodes[at];
		uint32_t parent =
			node->parent == OP_NO_PARENT ? OP_NO_PARENT : frames[node->parent];

		if (!add_frame(profile, &tree->block->images[node->image], parent, node->key,
			       &frames[at]))
			return false;
	}
	return true;
}

static bool add_leaf(const struct series_reader *reader, struct tree_reader *tree,
		     const struct op_entry *entry, struct op_bucket *bucket)
{
	const struct op_block *block = tree->block;
	enum op_detail detail = reader->options->detail;
	struct op_tally tally = op_entry_tally(entry);
	enum op_graph_kind kind = block->kind == OP_BLOCK_STACKS      ? OP_GRAPH_STACKS :
				  block->kind == OP_BLOCK_ARC_SAMPLES ? OP_GRAPH_ARC_SAMPLES :
									OP_GRAPH_ARC_CALLS;

	if (kind == OP_GRAPH_STACKS) {
		if (!add_to_total(reader, block, bucket, tally))
			return false;
		if (detail != OP_DETAIL_IMAGES &&
		    !op_key_counts_add(&bucket->addresses, block->nodes[entry->key].key, tally))
			return false;
		if (reader->key.stack_state == OP_STACK_NONE)
			return true;
	}
	return detail != OP_DETAIL_STACKS ||
	       (map_node(reader->profile, tree, (uint32_t)entry->key) &&
		op_key_counts_add(&bucket->graph[kind], tree->frames.items[entry->key], tally));
}

static int read_leaves(const struct series_reader *reader, struct tree_reader *tree, size_t index,
		       struct op_error *err)
{
	const struct op_block *block = tree->block;
	const struct op_series *series = &block->series[index];
	uint64_t filtered = 0;

	for (size_t i = 0; i < series->len; i++) {
		const struct op_entry *entry = &series->entries[i];
		const struct op_frame_image *where = &block->images[block->nodes[entry->key].image];
		struct leaf_image *leaf = &tree->images.items[where - block->images];

		if (leaf->series != index + 1)
			OP_TRY(find_bucket(reader, &where->id, where->path, err, &leaf->bucket));
		leaf->series = index + 1;
		if (leaf->bucket && !add_leaf(reader, tree, entry, leaf->bucket))
			return op_fail_memory(err);
		if (!leaf->bucket && block->kind == OP_BLOCK_STACKS)
			op_increase(&filtered, entry->count);
	}
	if (filtered)
		count_filtered_image(reader, filtered);
	return 0;
}

static bool tree_reader_prepare(struct tree_reader *tree, enum op_detail detail)
{
	for (size_t i = 0; i < tree->block->image_count; i++) {
		if (!op_array_push(&tree->images, (struct leaf_image){ 0 }))
			return false;
	}
	for (size_t i = 0; detail == OP_DETAIL_STACKS && i < tree->block->node_count; i++) {
		if (!op_array_push(&tree->frames, NOT_MAPPED))
			return false;
	}
	return true;
}

static int read_series(struct series_reader reader, struct tree_reader *tree, size_t index,
		       struct op_error *err)
{
	const struct op_block *block = tree->block;
	const struct op_series *series = &block->series[index];
	const char *stack = op_labels_get(series->labels, OP_LABEL_STACK) ?: "";

	reader.key.event =
		op_run_find_event(reader.run, op_labels_get(series->labels, OP_LABEL_EVENT));
	if (!reader.key.event)
		return 0;
	if (!read_labels(&reader, series->labels))
		return op_fail_memory(err);
	if (!op_spec_takes_labels(reader.options->spec, series->labels)) {
		if (block->kind == OP_BLOCK_FLAT || block->kind == OP_BLOCK_STACKS)
			count_filtered_series(&reader, series);
		return 0;
	}
	if (reader.options->contexts && !read_context(&reader, &block->range, series->labels))
		return op_fail_memory(err);
	if (block->kind == OP_BLOCK_FLAT)
		return read_flat(&reader, block, series, err);
	if (block->kind == OP_BLOCK_STACKS && strcmp(stack, "none") != 0)
		reader.key.stack_state = !strcmp(stack, "cut") ? OP_STACK_CUT : OP_STACK_WHOLE;
	return read_leaves(&reader, tree, index, err);
}

/* This count shares no code with the sorting into buckets, so that it can expose a loss there. */
static void count_read(const struct op_profile_run *run, const struct op_block *block)
{
	if (block->kind != OP_BLOCK_FLAT && block->kind != OP_BLOCK_STACKS)
		return;
	for (size_t i = 0; i < block->series_count; i++) {
		const struct op_series *series = &block->series[i];
		struct op_profile_event *event =
			op_run_find_event(run, op_labels_get(series->labels, OP_LABEL_EVENT));

		if (event)
			op_increase(&event->accounting.read,
				    op_entries_tally(series->entries, series->len).count);
	}
}

static int read_process_totals(const struct series_reader *reader, const struct op_block *block,
			       struct op_error *err)
{
	const char *host = op_labels_get(reader->run->labels, OP_RUN_HOST);

	for (size_t i = 0; reader->options->by == OP_OWNER_PROCESS && i < block->series_count;
	     i++) {
		const struct op_series *series = &block->series[i];
		const struct op_profile_event *event = op_run_find_event(
			reader->run, op_labels_get(series->labels, OP_LABEL_EVENT));

		if (event && op_spec_takes_labels(reader->options->spec, series->labels) &&
		    !op_owners_add_process(&reader->profile->owners, event, host, series))
			return op_fail_memory(err);
	}
	return 0;
}

int op_loading_take_block(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	struct op_loading *loading = OP_CONTAINER_OF(sink, struct op_loading, sink);
	struct series_reader reader = {
		.profile = loading->profile,
		.options = loading->options,
		.run = op_dict_find(&loading->profile->runs, &block->range.run,
				    sizeof(block->range.run)),
	};
	struct op_block shown = *block;
	OP_AUTO(op_array_deinit_at) op_chosen_nodes nodes = { 0 };
	OP_AUTO(tree_reader_deinit) struct tree_reader tree = { .block = &shown };
	enum op_detail detail = loading->options->detail;

	if (!reader.run)
		return 0;
	if (block->kind == OP_BLOCK_PROCESSES)
		return read_process_totals(&reader, block, err);
	count_read(reader.run, block);
	if (block->kind != OP_BLOCK_FLAT && block->kind != OP_BLOCK_STACKS &&
	    detail != OP_DETAIL_STACKS)
		return 0;
	if (!op_choose_frames(&shown, loading->options->frames, &nodes) ||
	    !tree_reader_prepare(&tree, detail))
		return op_fail_memory(err);
	for (size_t i = 0; i < block->series_count; i++)
		OP_TRY(read_series(reader, &tree, i, err));
	return 0;
}
