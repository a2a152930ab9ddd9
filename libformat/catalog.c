// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/catalog.h"

#include "libutil/cleanup.h"

struct listed_image {
	struct op_image about;
	bool described, used;
	OP_ARRAY(struct op_name) names;
	/* The keys that blocks refer to, possibly with repeats. */
	OP_ARRAY(uint64_t) keys;
};

void op_catalog_init(struct op_catalog *catalog)
{
	*catalog = (struct op_catalog){ .images.value_size = sizeof(struct listed_image) };
}

void op_catalog_deinit(struct op_catalog *catalog)
{
	for (size_t i = 0; i < op_dict_len(&catalog->images); i++) {
		struct listed_image *image = op_dict_at(&catalog->images, i);

		op_array_deinit(&image->names);
		op_array_deinit(&image->keys);
	}
	op_dict_deinit(&catalog->images);
	op_dict_deinit(&catalog->names);
	op_buffer_deinit(&catalog->key);
}

static struct listed_image *list_image(struct op_catalog *catalog, const struct op_id *id)
{
	struct listed_image *image = op_dict_add(&catalog->images, id, sizeof(*id), NULL);

	if (image)
		image->about.id = *id;
	return image;
}

int op_catalog_add_image(struct op_catalog *catalog, const struct op_image *image,
			 struct op_error *err)
{
	struct op_arena *arena = &catalog->images.arena;
	struct listed_image *listed = list_image(catalog, &image->id);

	if (!listed)
		return op_fail_memory(err);
	if (listed->described && (listed->about.segment_count || !image->segment_count))
		return 0;
	listed->described = true;
	listed->about = *image;
	listed->about.name = op_arena_strdup(arena, image->name);
	listed->about.segments =
		image->segment_count ?
			op_arena_copy(arena, image->segments,
				      image->segment_count * sizeof(*image->segments)) :
			NULL;
	if (!listed->about.name || (image->segment_count && !listed->about.segments))
		return op_fail_memory(err);
	return 0;
}

int op_catalog_add_names(struct op_catalog *catalog, const struct op_names *names, bool known,
			 struct op_error *err)
{
	struct listed_image *image = list_image(catalog, &names->image);
	struct op_buffer *key = &catalog->key;

	if (!image)
		return op_fail_memory(err);
	for (size_t i = 0; i < names->len; i++) {
		struct op_name name = names->items[i];
		bool added;

		/*
		 * The name comes first in the key, so that the dictionary's copy of the key is also
		 * a copy of the name.
		 */
		key->len = 0;
		op_buffer_add_string(key, name.name);
		op_buffer_add_varint(key, op_dict_entry_of(image)->index);
		op_buffer_add_varint(key, name.start);
		op_buffer_add_varint(key, name.size);
		const void *slot =
			key->failed ? NULL :
				      op_dict_add(&catalog->names, key->data, key->len, &added);

		if (!slot)
			return op_fail_memory(err);
		name.name = op_dict_entry_of(slot)->key;
		if (added && !known && !op_array_push(&image->names, name))
			return op_fail_memory(err);
	}
	return 0;
}

static struct listed_image *use_image(struct op_catalog *catalog, const struct op_id *id)
{
	struct listed_image *image = list_image(catalog, id);

	if (!image || image->used)
		return image;
	image->used = true;
	if (image->about.kind == OP_IMAGE_ANON) {
		struct listed_image *owner = list_image(catalog, &image->about.owner);

		if (!owner)
			return NULL;
		owner->used = true;
	}
	return image;
}

static bool use_key(struct listed_image *image, uint64_t key)
{
	/*
	 * Drop repeated keys before growing the array, so that its size depends only on the
	 * distinct keys.
	 */
	if (image->keys.len == image->keys.capacity && image->keys.len) {
		image->keys.len = op_sort_unique_u64(image->keys.items, image->keys.len);
		if (!op_array_reserve(&image->keys, 2 * image->keys.len))
			return false;
	}
	return op_array_push(&image->keys, key);
}

int op_catalog_add_block(struct op_catalog *catalog, const struct op_block *block,
			 struct op_error *err)
{
	if (!catalog->only_used)
		return 0;
	struct listed_image *own = use_image(catalog, &block->image);

	if (!own)
		return op_fail_memory(err);
	for (size_t i = 0; block->kind == OP_BLOCK_FLAT && i < block->series_count; i++) {
		for (size_t j = 0; j < block->series[i].len; j++) {
			if (!use_key(own, block->series[i].entries[j].key))
				return op_fail_memory(err);
		}
	}
	for (size_t i = 0; i < block->node_count; i++) {
		const struct op_node *node = &block->nodes[i];
		struct listed_image *image = use_image(catalog, &block->images[node->image].id);

		if (!image || !use_key(image, node->key))
			return op_fail_memory(err);
	}
	return 0;
}

static void drop_unused_names(struct listed_image *image)
{
	size_t key_count = op_sort_unique_u64(image->keys.items, image->keys.len), kept = 0;

	image->keys.len = key_count;
	for (size_t i = 0; i < image->names.len; i++) {
		struct op_name name = image->names.items[i];
		size_t at = op_lower_bound_u64(image->keys.items, key_count, name.start);

		if (at < key_count && image->keys.items[at] - name.start < name.size)
			image->names.items[kept++] = name;
	}
	image->names.len = kept;
}

/*
 * Drop the unnamed functions that lie wholly inside a named one. The names are sorted, so the named
 * one comes earlier, unless the two have the same range.
 */
static void drop_superseded_ranges(struct listed_image *image)
{
	struct op_name *names = image->names.items;
	uint64_t named_end = 0;
	size_t kept = 0;

	for (size_t i = 0; i < image->names.len; i++) {
		const struct op_name name = names[i];
		const bool next_has_range = i + 1 < image->names.len &&
					    names[i + 1].start == name.start &&
					    names[i + 1].size == name.size;

		if (!op_is_unnamed(&name))
			named_end = OP_MAX(named_end, name.start + name.size);
		else if (next_has_range || name.start + name.size <= named_end)
			continue;
		names[kept++] = name;
	}
	image->names.len = kept;
}

/* Could a reader get this image's names from its binary? A synthetic identity matches no file. */
static bool binary_can_name(const struct op_image *image)
{
	return image->kind == OP_IMAGE_FILE && image->id.kind != OP_ID_SYNTHETIC;
}

static int yield_names(struct op_catalog *catalog, struct listed_image *image, struct op_sink *sink,
		       struct op_error *err)
{
	if (catalog->omit_file_names && binary_can_name(&image->about))
		return 0;
	if (catalog->only_used)
		drop_unused_names(image);
	op_array_sort(&image->names, op_compare_names);
	drop_superseded_ranges(image);

	struct op_names names = { image->about.id, image->names.items, image->names.len };

	return names.len ? op_sink_put(sink, names, &names, err) : 0;
}

static int yield_images(struct op_catalog *catalog, bool only_used, bool anonymous,
			struct op_sink *sink, struct op_error *err)
{
	for (size_t i = 0; i < op_dict_len(&catalog->images); i++) {
		const struct listed_image *image = op_dict_at(&catalog->images, i);

		if (image->described && (image->used || !only_used) &&
		    (image->about.kind == OP_IMAGE_ANON) == anonymous)
			OP_TRY(op_sink_put(sink, image, &image->about, err));
	}
	return 0;
}

int op_catalog_yield(struct op_catalog *catalog, struct op_sink *sink, struct op_error *err)
{
	OP_TRY(yield_images(catalog, catalog->only_used, false, sink, err));
	OP_TRY(yield_images(catalog, catalog->only_used, true, sink, err));
	for (size_t i = 0; i < op_dict_len(&catalog->images); i++)
		OP_TRY(yield_names(catalog, op_dict_at(&catalog->images, i), sink, err));
	return 0;
}

int op_catalog_yield_every_image(struct op_catalog *catalog, struct op_sink *sink,
				 struct op_error *err)
{
	OP_TRY(yield_images(catalog, false, false, sink, err));
	return yield_images(catalog, false, true, sink, err);
}

int op_catalog_yield_used_names(struct op_catalog *catalog, struct op_sink *sink,
				struct op_error *err)
{
	for (size_t i = 0; i < op_dict_len(&catalog->images); i++) {
		struct listed_image *image = op_dict_at(&catalog->images, i), copy = *image;
		const size_t size = image->names.len * sizeof(*image->names.items);

		image->used = false;
		image->keys.len = 0;
		if (!copy.keys.len || !size)
			continue;
		OP_AUTO_FREE struct op_name *names = malloc(size);

		if (!names)
			return op_fail_memory(err);
		copy.names.items = memcpy(names, image->names.items, size);
		OP_TRY(yield_names(catalog, &copy, sink, err));
	}
	return 0;
}
