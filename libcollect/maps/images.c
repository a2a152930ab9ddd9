// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/maps/images.h"

#include "libimage/symbols/names.h"
#include "libutil/cleanup.h"

enum { LONGEST_UNWIND_IDLE_ROUNDS = 10 };

static uint64_t bucket_of(const struct op_id *id)
{
	return op_hash_bytes(id, sizeof(*id));
}

static void destroy_image(struct op_live_image *image)
{
	while (image->paths) {
		struct op_image_path *next = image->paths->next;

		free(image->paths);
		image->paths = next;
	}
	op_packed_symbols_destroy(image->symbols);
	if (image->unwind_table)
		image->destroy_unwind_table(image->unwind_table);
	op_binary_close(image->in_memory);
	op_array_deinit(&image->named);
	op_name_list_deinit(&image->unsaved_names);
	free(image);
}

void op_images_deinit(struct op_images *images)
{
	for (size_t i = 0; i < images->all.len; i++)
		destroy_image(images->all.items[i]);
	op_array_deinit(&images->all);
	op_intmap_deinit(&images->buckets);
}

/* The segments and the name follow the image in its allocation. */
static struct op_live_image *copy_image(const struct op_image *info)
{
	size_t segment_bytes = info->segment_count * sizeof(*info->segments);
	size_t name_bytes = strlen(info->name) + 1;
	struct op_live_image *image = calloc(1, sizeof(*image) + segment_bytes + name_bytes);

	if (!image)
		return NULL;
	image->info = *info;
	if (segment_bytes)
		image->info.segments = memcpy(image + 1, info->segments, segment_bytes);
	image->info.name = memcpy((char *)(image + 1) + segment_bytes, info->name, name_bytes);
	return image;
}

static struct op_live_image *find_in_bucket(struct op_live_image *image, const struct op_id *id)
{
	while (image && !op_id_equal(&image->info.id, id))
		image = image->next_in_bucket;
	return image;
}

struct op_live_image *op_images_add(struct op_images *images, const struct op_image *info)
{
	uint64_t bucket = bucket_of(&info->id);
	struct op_live_image *first = op_intmap_get(&images->buckets, bucket);
	struct op_live_image *image = find_in_bucket(first, &info->id);

	if (image)
		return image;
	if (!op_array_reserve(&images->all, images->all.len + 1))
		return NULL;
	image = copy_image(info);
	if (!image || !op_intmap_put(&images->buckets, bucket, image)) {
		free(image);
		return NULL;
	}
	image->next_in_bucket = first;
	image->allowance = images->allowance;
	image->serial = images->next_serial++;
	images->all.items[images->all.len++] = image;
	return image;
}

static bool passes_filter(const struct op_images *images, const char *path)
{
	for (size_t i = 0; i < images->filter_count; i++) {
		if (!strcmp(images->filter[i], path))
			return true;
	}
	return !images->filter_count;
}

struct op_image_path *op_images_add_path(struct op_images *images, struct op_live_image *image,
					 const char *path)
{
	struct op_image_path *image_path;

	if (!image)
		return NULL;
	for (image_path = image->paths; image_path; image_path = image_path->next) {
		if (!strcmp(image_path->path, path))
			return image_path;
	}
	size_t path_bytes = strlen(path) + 1;

	image_path = calloc(1, sizeof(*image_path) + path_bytes);
	if (!image_path)
		return NULL;
	memcpy(image_path->path, path, path_bytes);
	image_path->image = image;
	image_path->passes_filter = passes_filter(images, path);
	image_path->next = image->paths;
	image->paths = image_path;
	return image_path;
}

struct op_image_path *op_images_placeholder(struct op_images *images, enum op_image_kind kind,
					    const char *name)
{
	const struct op_image info = { .id = op_synthetic_id(name, NULL, 0),
				       .kind = kind,
				       .name = name };

	return op_images_add_path(images, op_images_add(images, &info), name);
}

bool op_images_move_path(struct op_images *images, struct op_image_path *image_path,
			 struct op_live_image *image)
{
	for (const struct op_image_path *other = image->paths; other; other = other->next) {
		if (!strcmp(other->path, image_path->path))
			return false;
	}
	image_path->image->paths = NULL;
	image_path->image = image;
	image_path->next = image->paths;
	image->paths = image_path;
	for (size_t i = 0; i < images->all.len; i++) {
		if (images->all.items[i]->owner == image_path)
			images->all.items[i]->info.owner = image->info.id;
	}
	return true;
}

static void sweep_paths(struct op_live_image *image)
{
	for (struct op_image_path **link = &image->paths; *link;) {
		struct op_image_path *image_path = *link;

		if (image_path->holders || image_path->counted) {
			link = &image_path->next;
		} else {
			*link = image_path->next;
			free(image_path);
		}
	}
}

static void unlink_image(struct op_images *images, const struct op_live_image *image)
{
	uint64_t bucket = bucket_of(&image->info.id);
	struct op_intmap_slot *slot = op_intmap_probe(&images->buckets, bucket);
	struct op_live_image *before = slot->value;

	if (before == image && !image->next_in_bucket) {
		op_intmap_remove(&images->buckets, bucket);
	} else if (before == image) {
		slot->value = image->next_in_bucket;
	} else {
		while (before->next_in_bucket != image)
			before = before->next_in_bucket;
		before->next_in_bucket = image->next_in_bucket;
	}
}

void op_images_sweep(struct op_images *images)
{
	size_t kept = 0;

	for (size_t i = 0; i < images->all.len; i++) {
		struct op_live_image *image = images->all.items[i];

		sweep_paths(image);
		if (image->paths) {
			images->all.items[kept++] = image;
			continue;
		}
		op_image_path_release(image->owner);
		unlink_image(images, image);
		destroy_image(image);
	}
	images->all.len = kept;
}

void op_images_end_window(struct op_images *images)
{
	for (size_t i = 0; i < images->all.len; i++) {
		struct op_live_image *image = images->all.items[i];

		for (struct op_image_path *image_path = image->paths; image_path;
		     image_path = image_path->next)
			image_path->counted = false;
		op_name_list_deinit(&image->unsaved_names);
		image->unsaved_names = (struct op_name_list){ 0 };
		image->names_were_read = false;
	}
	op_images_sweep(images);
}

void op_images_drop_unwind_tables(struct op_images *images, uint32_t idle_rounds)
{
	for (size_t i = 0; i < images->all.len; i++) {
		struct op_live_image *image = images->all.items[i];

		if (image->unwind_table && image->unwind_idle_rounds >= idle_rounds)
			image->destroy_unwind_table(OP_TAKE(image->unwind_table));
	}
}

void op_images_age_unwind_tables(struct op_images *images)
{
	for (size_t i = 0; i < images->all.len; i++)
		images->all.items[i]->unwind_idle_rounds++;
	op_images_drop_unwind_tables(images, LONGEST_UNWIND_IDLE_ROUNDS);
}
