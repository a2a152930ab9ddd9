// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Regroups OProfile's files into blocks: flat counts by image, and arcs by application. session.h
 * declares op_legacy_emit().
 */
#include <inttypes.h>
#include <stdio.h>

#include "libread/oprofile/session.h"

struct draft {
	OP_ARRAY(struct op_series) series;
	struct op_key_counts counts; /* of the series that is being built */
	OP_ARRAY(struct op_frame_image) images;
	OP_ARRAY(struct op_node) nodes;
	/* Give each image and node its index in the arrays above. */
	struct op_dict image_set, node_set;
	struct op_arena arena;
};

static void draft_deinit(struct draft *draft)
{
	op_array_deinit(&draft->series);
	op_key_counts_deinit(&draft->counts);
	op_array_deinit(&draft->images);
	op_array_deinit(&draft->nodes);
	op_dict_deinit(&draft->image_set);
	op_dict_deinit(&draft->node_set);
	op_arena_deinit(&draft->arena);
}

static const struct op_legacy_image *block_image(const struct op_legacy_sample_file *part)
{
	return part->callee ? part->app : part->image;
}

static int compare_images(const struct op_legacy_image *a, const struct op_legacy_image *b)
{
	return OP_COMPARE(op_dict_entry_of(a)->index, op_dict_entry_of(b)->index);
}

static int compare_blocks(const struct op_legacy_sample_file *a,
			  const struct op_legacy_sample_file *b)
{
	return OP_COMPARE(!b->callee, !a->callee) ?: compare_images(block_image(a), block_image(b));
}

static int compare_series(const struct op_legacy_sample_file *a,
			  const struct op_legacy_sample_file *b)
{
	return compare_blocks(a, b)			      ?:
		       compare_images(a->app, b->app)	      ?:
		       OP_COMPARE(a->event, b->event)	      ?:
		       OP_COMPARE(a->name.tgid, b->name.tgid) ?:
		       OP_COMPARE(a->name.tid, b->name.tid)   ?:
								OP_COMPARE(a->name.cpu, b->name.cpu);
}

static int compare_parts(const void *left, const void *right)
{
	const struct op_legacy_sample_file *a = left, *b = right;

	return compare_series(a, b) ?: strcmp(a->path, b->path);
}

static bool add_node(struct draft *draft, uint32_t parent, const struct op_legacy_image *image,
		     uint64_t key, uint32_t *ret)
{
	struct op_frame_image where = { image->about.id, image->about.name };
	bool added;
	const void *member = op_dict_add(&draft->image_set, &where.id, sizeof(where.id), &added);

	if (!member || (added && !op_array_push(&draft->images, where)))
		return false;
	struct op_node node = { parent, op_dict_entry_of(member)->index, key };

	member = op_dict_add(&draft->node_set, &node, sizeof(node), &added);
	if (!member || (added && !op_array_push(&draft->nodes, node)))
		return false;
	*ret = op_dict_entry_of(member)->index;
	return true;
}

static bool add_arc(struct draft *draft, const struct op_legacy_sample_file *part,
		    const struct op_entry *entry)
{
	uint64_t from = entry->key >> 32, to = entry->key & UINT32_MAX;
	uint32_t caller, callee;

	/*
	 * A caller's address is a return address, so step back into the call. The exception is the
	 * arc that operf 0.9.9 writes from each sample to itself.
	 */
	if (from && (from != to || part->image != part->callee))
		from--;
	return add_node(draft, OP_NO_PARENT, part->image, from, &caller) &&
	       add_node(draft, caller, part->callee, to, &callee) &&
	       op_key_counts_add(&draft->counts, callee, op_entry_tally(entry));
}

static bool add_counts(struct draft *draft, const struct op_legacy_sample_file *part)
{
	const struct op_entry *entries = part->counts.entries.items;

	if (!part->callee)
		return op_key_counts_add_sorted(&draft->counts, entries, part->counts.entries.len);
	for (size_t i = 0; i < part->counts.entries.len; i++) {
		if (!add_arc(draft, part, &entries[i]))
			return false;
	}
	return true;
}

struct label_draft {
	struct op_label items[7];
	size_t len;
	bool failed;
};

static void add_label(struct draft *draft, struct label_draft *labels, const char *key,
		      const char *value)
{
	value = op_arena_strdup(&draft->arena, value);
	labels->failed |= !value;
	labels->items[labels->len++] = (struct op_label){ key, value };
}

static void add_number(struct draft *draft, struct label_draft *labels, const char *key,
		       uint64_t value)
{
	char digits[24];

	snprintf(digits, sizeof(digits), "%" PRIu64, value);
	if (value != OP_LEGACY_ALL)
		add_label(draft, labels, key, digits);
}

static bool make_labels(struct draft *draft, const struct op_legacy_sample_file *part,
			const char *event, struct op_labels *ret)
{
	struct label_draft labels = { .len = 0 };

	add_label(draft, &labels, OP_LABEL_EVENT, event);
	add_label(draft, &labels, OP_LABEL_APP, part->app->about.name);
	add_label(draft, &labels, OP_LABEL_PATH, block_image(part)->about.name);
	if (part->app_is_known)
		add_label(draft, &labels, OP_LABEL_APP_ID, op_id_text(&part->app->about.id).text);
	add_number(draft, &labels, OP_LABEL_TGID, part->name.tgid);
	add_number(draft, &labels, OP_LABEL_TID, part->name.tid);
	add_number(draft, &labels, OP_LABEL_CPU, part->name.cpu);
	op_labels_sort(labels.items, labels.len);
	ret->items = op_arena_copy(&draft->arena, labels.items, sizeof(labels.items));
	ret->len = labels.len;
	return ret->items && !labels.failed;
}

static bool finish_series(struct draft *draft, const struct op_legacy_sample_file *part,
			  const char *event)
{
	struct op_series series;

	if (!op_key_counts_merge_pending(&draft->counts))
		return false;
	series.len = draft->counts.entries.len;
	series.entries = op_arena_copy(&draft->arena, draft->counts.entries.items,
				       series.len * sizeof(*series.entries));
	op_key_counts_deinit(&draft->counts);
	return series.entries && make_labels(draft, part, event, &series.labels) &&
	       op_array_push(&draft->series, series);
}

static int emit_block(const struct op_legacy_session *session,
		      const struct op_legacy_sample_file *parts, size_t count, struct op_sink *sink,
		      struct op_error *err)
{
	OP_AUTO(draft_deinit) struct draft draft = { 0 };

	for (size_t i = 0; i < count; i++) {
		bool ends_series = i + 1 == count || compare_series(&parts[i], &parts[i + 1]);
		const char *event = session->events.items[parts[i].event].key;

		if (!add_counts(&draft, &parts[i]) ||
		    (ends_series && !finish_series(&draft, &parts[i], event)))
			return op_fail_memory(err);
	}
	struct op_block block = {
		.kind = parts->callee ? OP_BLOCK_ARC_SAMPLES : OP_BLOCK_FLAT,
		.range = session->window.range,
		.image = block_image(parts)->about.id,
		.series = draft.series.items,
		.series_count = draft.series.len,
		.images = draft.images.items,
		.image_count = draft.images.len,
		.nodes = draft.nodes.items,
		.node_count = draft.nodes.len,
	};

	return sink->block(sink, &block, err);
}

/*
 * Yield the JIT functions that lie in this anonymous region. OProfile's daemon gives a region's end
 * as exclusive and operf as inclusive. The difference is harmless, because no function starts on
 * the last byte.
 */
static int emit_jit_names(const struct op_legacy_image *image, struct op_sink *sink,
			  struct op_error *err)
{
	OP_AUTO(op_array_deinit_at) OP_ARRAY(struct op_name) inside = { 0 };
	const struct op_image *region = &image->about;

	for (size_t i = 0; i < image->jit_names->names.len; i++) {
		struct op_name name = image->jit_names->names.items[i];
		uint64_t start = OP_MAX(name.start, region->start), end = name.start + name.size;

		name = (struct op_name){ start - region->start, end - start, name.name };
		if (start < end && start < region->end && !op_array_push(&inside, name))
			return op_fail_memory(err);
	}
	struct op_names names = { region->id, inside.items, inside.len };

	return inside.len ? sink->names(sink, &names, err) : 0;
}

int op_legacy_emit(struct op_legacy_session *session, struct op_sink *sink, struct op_error *err)
{
	const struct op_legacy_sample_file *parts = session->parts.items;

	for (size_t i = 0; i < op_dict_len(&session->images); i++) {
		const struct op_legacy_image *image = op_dict_at(&session->images, i);

		OP_TRY(op_sink_put(sink, image, &image->about, err));
		if (image->jit_names && sink->names)
			OP_TRY(emit_jit_names(image, sink, err));
	}
	op_array_sort(&session->parts, compare_parts);
	for (size_t first = 0, end = 1; sink->block && first < session->parts.len; end++) {
		if (end < session->parts.len && !compare_blocks(&parts[first], &parts[end]))
			continue;
		OP_TRY(emit_block(session, &parts[first], end - first, sink, err));
		first = end;
	}
	return 0;
}
