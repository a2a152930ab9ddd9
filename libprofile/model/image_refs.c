// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Matching images to paths: one build may run from several paths, and one path may hold several
 * builds. loading.h declares the functions.
 */
#include "libprofile/model/loading.h"

struct op_profile_image *op_profile_add_image(struct op_profile *profile, const struct op_id *id,
					      const char *path)
{
	bool added;
	struct op_profile_image *image = op_dict_add(&profile->images, id, sizeof(*id), &added);

	if (!image || !added)
		return image;
	image->about = (struct op_image){ .id = *id,
					  .kind = OP_IMAGE_FILE,
					  .name = op_dict_intern(&profile->strings, path) };
	return image->about.name ? image : NULL;
}

struct op_image_ref *op_profile_add_image_ref(struct op_profile *profile, const char *path,
					      const struct op_id *id)
{
	unsigned char key[sizeof(path) + sizeof(*id)];

	path = op_dict_intern(&profile->strings, path);
	if (!path)
		return NULL;
	memcpy(key, &path, sizeof(path));
	memcpy(key + sizeof(path), id, sizeof(*id));
	struct op_image_ref *image_ref = op_dict_add(&profile->image_refs, key, sizeof(key), NULL);

	if (image_ref) {
		image_ref->path = path;
		image_ref->id = *id;
	}
	return image_ref;
}

struct op_image_ref *op_profile_add_image_path(struct op_profile *profile,
					       struct op_profile_image *image, const char *path)
{
	struct op_image_ref *image_ref = op_profile_add_image_ref(profile, path, &image->about.id);

	if (!image_ref || image_ref->image)
		return image_ref;
	image_ref->image = image;
	if (!image->image_ref)
		image->image_ref = image_ref;
	return op_array_push(&image->paths, image_ref->path) ? image_ref : NULL;
}

/* The builds that were seen at one path. */
struct path_builds {
	struct op_image_ref *first;
	bool several;
};

static struct path_builds *builds_at(const struct op_dict *paths,
				     const struct op_image_ref *image_ref)
{
	return op_dict_find(paths, &image_ref->path, sizeof(image_ref->path));
}

static bool note_build(struct op_dict *paths, struct op_image_ref *image_ref)
{
	if (!image_ref->id.len)
		return true;
	struct path_builds *builds =
		op_dict_add(paths, &image_ref->path, sizeof(image_ref->path), NULL);

	if (!builds)
		return false;
	if (!builds->first)
		builds->first = image_ref;
	builds->several |= builds->first != image_ref;
	return true;
}

static void choose_busiest_paths(struct op_profile *profile)
{
	for (size_t i = 0; i < op_dict_len(&profile->bucket_table); i++) {
		const struct op_bucket *bucket = op_dict_at(&profile->bucket_table, i);

		op_increase(&bucket->key.image_ref->samples, bucket->total.count);
	}
	for (size_t i = 0; i < op_dict_len(&profile->image_refs); i++) {
		struct op_image_ref *image_ref = op_dict_at(&profile->image_refs, i);
		const struct op_image_ref *best =
			image_ref->image ? image_ref->image->image_ref : NULL;

		if (best && (OP_COMPARE(image_ref->samples, best->samples) ?:
				     strcmp(best->path, image_ref->path)) > 0)
			image_ref->image->image_ref = image_ref;
	}
}

int op_profile_choose_paths(struct op_profile *profile, struct op_error *err)
{
	OP_AUTO(op_dict_deinit) struct op_dict paths = { .value_size = sizeof(struct path_builds) };

	choose_busiest_paths(profile);
	for (size_t i = 0; i < op_dict_len(&profile->image_refs); i++) {
		if (!note_build(&paths, op_dict_at(&profile->image_refs, i)))
			return op_fail_memory(err);
	}
	for (size_t i = 0; i < op_dict_len(&profile->bucket_table); i++) {
		struct op_bucket_key *key =
			&((struct op_bucket *)op_dict_at(&profile->bucket_table, i))->key;
		const struct path_builds *known = builds_at(&paths, key->app);
		bool nested = key->charged == key->app;

		/*
		 * A library moves to its busiest path, but a program keeps the path that it ran
		 * from: one binary under two names is often two commands.
		 */
		if (key->image_ref != key->app)
			key->image_ref = key->image_ref->image->image_ref;
		if (!key->app->id.len && known && !known->several)
			key->app = known->first;
		key->charged = nested ? key->app : key->image_ref;
	}
	return 0;
}

int op_profile_mark_collisions(struct op_profile *profile, struct op_error *err)
{
	OP_AUTO(op_dict_deinit) struct op_dict paths = { .value_size = sizeof(struct path_builds) };

	for (size_t i = 0; i < profile->buckets.len; i++) {
		const struct op_bucket_key *key = &profile->buckets.items[i]->key;

		if (!note_build(&paths, key->charged) || !note_build(&paths, key->image_ref))
			return op_fail_memory(err);
	}
	for (size_t i = 0; i < op_dict_len(&profile->frames); i++) {
		if (!note_build(&paths, op_profile_frame(profile, i)->image->image_ref))
			return op_fail_memory(err);
	}
	for (size_t i = 0; i < op_dict_len(&profile->image_refs); i++) {
		struct op_image_ref *image_ref = op_dict_at(&profile->image_refs, i);
		const struct path_builds *builds = builds_at(&paths, image_ref);

		image_ref->collides = image_ref->id.len && builds && builds->several;
	}
	return 0;
}
