// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Matching images to paths: one build may run from several paths, and one path may hold several
 * builds. loading.h declares the functions.
 */
#include "libprofile/model/loading.h"

/* The identity under which @profile keeps the image @id. */
static const struct op_id *kept_id(const struct op_profile *profile, const struct op_id *id)
{
	struct op_profile_image *const *alias =
		op_dict_find(&profile->image_aliases, id, sizeof(*id));

	return alias && *alias ? &(*alias)->about.id : id;
}

struct op_profile_image *op_profile_add_image(struct op_profile *profile, const struct op_id *id,
					      const char *path)
{
	bool added;

	id = kept_id(profile, id);

	struct op_profile_image *image = op_dict_add(&profile->images, id, sizeof(*id), &added);

	if (!image || !added)
		return image;
	image->about = (struct op_image){ .id = *id,
					  .kind = OP_IMAGE_FILE,
					  .name = op_dict_intern(&profile->strings, path) };
	return image->about.name ? image : NULL;
}

/* The one image from @first on that is the same as @given. NULL if there is none, or several. */
static struct op_profile_image *find_same(struct op_profile_image *first,
					  const struct op_image *given)
{
	struct op_profile_image *found = NULL;

	for (struct op_profile_image *image = first; image; image = image->next_of_build) {
		if ((image->marked_id.len && !op_id_equal(&image->marked_id, &given->id)) ||
		    !op_images_are_same(&image->about, given))
			continue;
		if (found)
			return NULL;
		found = image;
	}
	return found;
}

struct op_profile_image *op_profile_add_described(struct op_profile *profile,
						  const struct op_image *given)
{
	const struct op_id unmarked = op_image_unmarked_id(given),
			   build = op_id_of_build(&unmarked);
	struct op_mark mark;

	if (given->kind != OP_IMAGE_FILE ||
	    op_dict_find(&profile->images, &given->id, sizeof(given->id)))
		return op_profile_add_image(profile, &given->id, given->name);
	struct op_profile_image **last = op_dict_add(&profile->builds, &build, sizeof(build), NULL);
	struct op_profile_image **alias =
		op_dict_add(&profile->image_aliases, &given->id, sizeof(given->id), NULL);

	if (!last || !alias)
		return NULL;
	/* A bare build-id may stand for other code in each input, so it is looked up every time. */
	if (!*alias || !op_id_mark(&given->id, &mark))
		*alias = find_same(*last, given);
	if (*alias && op_id_mark(&given->id, &mark))
		(*alias)->marked_id = given->id;
	if (*alias)
		return *alias;

	struct op_profile_image *image = op_profile_add_image(profile, &given->id, given->name);

	if (image) {
		image->next_of_build = *last;
		*last = image;
	}
	return image;
}

struct op_image_ref *op_profile_add_image_ref(struct op_profile *profile, const char *path,
					      const struct op_id *id)
{
	unsigned char key[sizeof(path) + sizeof(*id)];

	id = kept_id(profile, id);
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

/* The references that have one path and one unmarked identity. */
struct namesakes {
	struct op_image_ref *unmarked, *marked;
	bool several_marked;
};

static const struct op_profile_image *described_image(const struct op_profile *profile,
						      const struct op_image_ref *image_ref)
{
	const struct op_id *id = &image_ref->id;
	const struct op_profile_image *image =
		op_dict_find(&profile->images, id, sizeof(*id)) ?:
			op_dict_find(&profile->images, kept_id(profile, id), sizeof(*id));

	return image && image->described ? image : NULL;
}

static bool note_namesake(const struct op_profile *profile, struct op_dict *groups,
			  struct op_image_ref *image_ref)
{
	const struct op_profile_image *image = described_image(profile, image_ref);
	const struct op_image bare = { .id = image_ref->id };
	const struct op_id id = op_image_unmarked_id(image ? &image->about : &bare);
	unsigned char key[sizeof(image_ref->path) + sizeof(id)];
	struct op_mark mark;

	memcpy(key, &image_ref->path, sizeof(image_ref->path));
	memcpy(key + sizeof(image_ref->path), &id, sizeof(id));
	struct namesakes *group = op_dict_add(groups, key, sizeof(key), NULL);

	if (!group)
		return false;
	if (op_id_mark(&image_ref->id, &mark)) {
		group->several_marked |= group->marked != NULL;
		group->marked = image_ref;
	} else {
		group->unmarked = image_ref;
	}
	return true;
}

static void join_namesakes(const struct op_profile *profile, const struct namesakes *group)
{
	if (!group->unmarked || !group->marked || group->several_marked)
		return;
	const struct op_profile_image *unmarked = described_image(profile, group->unmarked),
				      *marked = described_image(profile, group->marked);

	/* Descriptions say more than a path, and these have shown that the code differs. */
	if (unmarked && unmarked != marked && (marked || unmarked->marked_id.len))
		return;
	if (!group->unmarked->image)
		group->unmarked->same_as = group->marked;
	else if (!group->marked->image)
		group->marked->same_as = group->unmarked;
}

/* An application with no samples in its own code has no description to be joined by. */
static bool join_undescribed(struct op_profile *profile)
{
	OP_AUTO(op_dict_deinit) struct op_dict groups = { .value_size = sizeof(struct namesakes) };

	for (size_t i = 0; i < op_dict_len(&profile->image_refs); i++)
		if (!note_namesake(profile, &groups, op_dict_at(&profile->image_refs, i)))
			return false;
	for (size_t i = 0; i < op_dict_len(&groups); i++)
		join_namesakes(profile, op_dict_at(&groups, i));
	return true;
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
	const struct op_profile_image *image = image_ref->image;

	/* Counted code has no build of its own, unless it has been shown to differ. */
	if (!image_ref->id.len || image_ref->same_as ||
	    (image && image->about.kind == OP_IMAGE_COUNTED && !image->is_other_build))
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

/* The images that were seen with one build-id. */
struct build_images {
	const struct op_id *first;
	bool several;
};

static struct build_images *images_of_build(struct op_dict *builds, const struct op_id *id)
{
	const struct op_id build = op_id_of_build(id);

	return op_dict_add(builds, &build, sizeof(build), NULL);
}

static bool mark_shared_build_ids(struct op_profile *profile)
{
	OP_AUTO(op_dict_deinit) struct op_dict builds = { .value_size =
								  sizeof(struct build_images) };

	for (size_t i = 0; i < op_dict_len(&profile->image_refs); i++) {
		const struct op_image_ref *image_ref = op_dict_at(&profile->image_refs, i);
		struct build_images *images = images_of_build(&builds, &image_ref->id);

		if (!images)
			return false;
		if (image_ref->same_as)
			continue;
		images->first = images->first ?: &image_ref->id;
		images->several |= !op_id_equal(images->first, &image_ref->id);
	}
	for (size_t i = 0; i < op_dict_len(&profile->image_refs); i++) {
		struct op_image_ref *image_ref = op_dict_at(&profile->image_refs, i);

		image_ref->shares_build_id = images_of_build(&builds, &image_ref->id)->several;
	}
	return true;
}

int op_profile_choose_paths(struct op_profile *profile, struct op_error *err)
{
	OP_AUTO(op_dict_deinit) struct op_dict paths = { .value_size = sizeof(struct path_builds) };

	if (!join_undescribed(profile))
		return op_fail_memory(err);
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
		key->app = key->app->same_as ?: key->app;
		if (!key->app->id.len && known && !known->several)
			key->app = known->first;
		key->charged = nested ? key->app : key->image_ref;
	}
	return mark_shared_build_ids(profile) ? 0 : op_fail_memory(err);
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
