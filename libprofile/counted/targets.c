// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/counted/targets.h"

#include "libprofile/counted/match.h"

typedef OP_ARRAY(struct op_profile_image *) image_list;

struct chooser {
	struct op_profile *profile;
	const struct op_profile_options *options;
	struct op_counted_images *all;
	struct op_error *err;
};

void op_counted_images_deinit(struct op_counted_images *all)
{
	for (size_t i = 0; i < op_dict_len(&all->images); i++)
		op_counted_image_deinit(op_dict_at(&all->images, i));
	for (size_t i = 0; i < op_dict_len(&all->builds); i++)
		op_build_deinit(op_dict_at(&all->builds, i));
	op_dict_deinit(&all->images);
	op_dict_deinit(&all->builds);
}

struct op_counted_image *op_counted_images_find(const struct op_counted_images *all,
						const struct op_profile_image *image)
{
	const uintptr_t key = (uintptr_t)image;

	return op_dict_find(&all->images, &key, sizeof(key));
}

static bool is_same_path(const char *a, const char *b, bool by_base_name)
{
	return by_base_name ? !strcmp(op_base_name(a), op_base_name(b)) : !strcmp(a, b);
}

/* ---- Programs ---- */

/* The one recorded program with @path, or failing that with its base name. */
static struct op_image_ref *find_recorded_app(const struct op_profile *profile, const char *path)
{
	for (int by_base_name = 0; by_base_name < 2; by_base_name++) {
		struct op_image_ref *found = NULL;

		for (size_t i = 0; i < op_dict_len(&profile->bucket_table); i++) {
			const struct op_bucket *bucket = op_dict_at(&profile->bucket_table, i);

			if (bucket->key.event->is_counted ||
			    !is_same_path(bucket->key.app->path, path, by_base_name))
				continue;
			if (found && found != bucket->key.app)
				return NULL;
			found = bucket->key.app;
		}
		if (found)
			return found;
	}
	return NULL;
}

/* A thread's or a dump's counts may lack the program's own code, and know only the command. */
static const struct op_counted_image *find_own_code(const struct op_counted_images *all,
						    const struct op_image_ref *app)
{
	const struct op_counted_image *own = op_counted_images_find(all, app->image);

	for (size_t i = 0; !own && i < op_dict_len(&all->images); i++) {
		const struct op_counted_image *counted = op_dict_at(&all->images, i);

		if (is_same_path(op_counted_image_path(counted), app->path, app->path[0] != '/'))
			own = counted;
	}
	return own;
}

struct op_image_ref *op_counted_choose_app(const struct op_profile *profile,
					   const struct op_profile_options *options,
					   const struct op_counted_images *all,
					   struct op_image_ref *app)
{
	const struct op_counted_image *own = find_own_code(all, app);
	struct op_image_ref *recorded =
		options->joins_counts ? find_recorded_app(profile, app->path) : NULL;

	if (!own)
		return recorded ?: app;
	if (recorded && !own->target->is_other_build &&
	    (recorded->image == own->target || own->target->about.kind == OP_IMAGE_COUNTED))
		return recorded;
	return own->target->image_ref;
}

/* ---- Images ---- */

static bool is_recorded_file(const struct op_profile_image *image)
{
	return image->about.kind == OP_IMAGE_FILE && image->image_ref && image->described;
}

/* The recorded images at @path, or failing that with its base name. */
static bool list_at_path(const struct op_profile *profile, const char *path, image_list *ret)
{
	for (int by_base_name = 0; by_base_name < 2 && !ret->len; by_base_name++) {
		for (size_t i = 0; i < op_dict_len(&profile->images); i++) {
			struct op_profile_image *image = op_dict_at(&profile->images, i);
			bool is_there = false;

			for (size_t j = 0; j < image->paths.len; j++)
				is_there |= is_same_path(image->paths.items[j], path, by_base_name);
			if (is_there && is_recorded_file(image) && !op_array_push(ret, image))
				return false;
		}
	}
	return true;
}

static bool add_once(image_list *list, struct op_profile_image *image)
{
	for (size_t i = 0; i < list->len; i++) {
		if (list->items[i] == image)
			return true;
	}
	return op_array_push(list, image);
}

/* The recorded images that the program of @counted ran. */
static bool list_of_program(const struct op_profile *profile,
			    const struct op_counted_image *counted, image_list *ret)
{
	const struct op_dict *buckets = &profile->bucket_table;
	const struct op_image_ref *app = NULL;

	for (size_t i = 0; i < op_dict_len(buckets); i++) {
		const struct op_bucket *bucket = op_dict_at(buckets, i);

		if (bucket->key.image_ref->image == counted->stored) {
			app = find_recorded_app(profile, bucket->key.app->path);
			break;
		}
	}
	for (size_t i = 0; app && i < op_dict_len(buckets); i++) {
		const struct op_bucket *bucket = op_dict_at(buckets, i);
		struct op_profile_image *image = bucket->key.image_ref->image;

		if (bucket->key.app == app && is_recorded_file(image) && !add_once(ret, image))
			return false;
	}
	return true;
}

static int match_with(const struct chooser *c, const struct op_counted_image *counted,
		      struct op_profile_image *image, struct op_matching *ret)
{
	const uintptr_t key = (uintptr_t)image;
	bool added;
	struct op_build *build = op_dict_add(&c->all->builds, &key, sizeof(key), &added);

	if (!build)
		return op_fail_memory(c->err);
	if (added)
		OP_TRY(op_build_read(image, c->options->finder, c->err, build));
	if (added && build->found.status == OP_FIND_MISMATCH)
		op_notify(
			c->options->notices,
			"Its counts are matched to its samples by name alone, and may be of either build.",
			"%s has changed since it was recorded", build->found.path);
	return op_match_counted(c->profile, counted, build, c->options->finder, c->err, ret);
}

static void mention_other_build(const struct chooser *c, const struct op_profile_image *image,
				const char *difference)
{
	op_notify(c->options->notices,
		  "They are shown apart from its samples. Run both tools on one build.",
		  "the counts of %s are of another build: %s", image->image_ref->path, difference);
}

static struct op_counted_match *match_of(const struct op_counted_image *counted, size_t index)
{
	return &((struct op_counted_function *)op_dict_at(&counted->functions, index))->match;
}

/* Choose the one recorded build at the image's path that the counts do not contradict. */
static int join_by_path(const struct chooser *c, struct op_counted_image *counted)
{
	OP_AUTO(op_array_deinit_at) image_list images = { 0 };
	OP_AUTO(op_matching_deinit) struct op_matching fitting = { 0 };
	OP_AUTO(op_matching_deinit) struct op_matching last = { 0 };
	size_t fits = 0;

	if (!list_at_path(c->profile, op_counted_image_path(counted), &images))
		return op_fail_memory(c->err);
	for (size_t i = 0; i < images.len; i++) {
		op_matching_deinit(&last);
		last.difference[0] = '\0';
		OP_TRY(match_with(c, counted, images.items[i], &last));
		if (last.difference[0] || fits++)
			continue;
		counted->target = images.items[i];
		fitting = last;
		last = (struct op_matching){ 0 };
	}
	for (size_t i = 0; fits == 1 && i < fitting.matches.len; i++)
		*match_of(counted, i) = fitting.matches.items[i];
	if (fits == 1 || !images.len)
		return 0;
	counted->target = NULL;
	counted->stored->is_other_build = true;
	if (fits)
		op_notify(c->options->notices,
			  "They are shown apart. Select one recording, as with since: or session:.",
			  "the counts of %s could be of any of %zu recorded builds",
			  op_counted_image_path(counted), fits);
	else
		mention_other_build(c, images.items[0], last.difference);
	return 0;
}

static bool has_named_function(const struct op_counted_image *counted)
{
	for (size_t i = 0; i < op_dict_len(&counted->functions); i++) {
		const struct op_counted_function *function = op_dict_at(&counted->functions, i);

		if (*function->name && !function->is_unnamed)
			return true;
	}
	return false;
}

/*
 * Cachegrind names no objects, so a function goes to the one image of its program that has the
 * name. A library that was never sampled may have it too, so it must also have been seen to run.
 */
static int join_by_name(const struct chooser *c, struct op_counted_image *counted)
{
	const size_t count = op_dict_len(&counted->functions);
	OP_AUTO(op_array_deinit_at) image_list images = { 0 };
	OP_AUTO_FREE size_t *offers = calloc(count + 1, sizeof(*offers));

	if (!offers || !list_of_program(c->profile, counted, &images))
		return op_fail_memory(c->err);
	for (size_t i = 0; i < images.len && has_named_function(counted); i++) {
		OP_AUTO(op_matching_deinit) struct op_matching matching = { 0 };

		OP_TRY(match_with(c, counted, images.items[i], &matching));
		if (matching.difference[0])
			mention_other_build(c, images.items[i], matching.difference);
		for (size_t j = 0; j < matching.matches.len; j++) {
			const struct op_counted_match *match = &matching.matches.items[j];

			if (!match->image)
				continue;
			*match_of(counted, j) =
				!offers[j]++ && match->function && !matching.difference[0] ?
					*match :
					(struct op_counted_match){ 0 };
		}
	}
	return 0;
}

/* Each process has its own images. Those that join no recorded one add up by path. */
static struct op_profile_image *first_alike(const struct op_counted_images *all,
					    const struct op_counted_image *counted)
{
	for (size_t i = 0;; i++) {
		const struct op_counted_image *other = op_dict_at(&all->images, i);

		if (other == counted ||
		    (other->target == other->stored &&
		     other->stored->is_other_build == counted->stored->is_other_build &&
		     op_counted_image_path(other) == op_counted_image_path(counted)))
			return other->stored;
	}
}

static bool read_images(struct op_profile *profile, struct op_counted_images *all)
{
	for (size_t i = 0; i < op_dict_len(&profile->images); i++) {
		struct op_profile_image *image = op_dict_at(&profile->images, i);
		const uintptr_t key = (uintptr_t)image;

		if (image->about.kind != OP_IMAGE_COUNTED || !image->image_ref)
			continue;
		struct op_counted_image *counted =
			op_dict_add(&all->images, &key, sizeof(key), NULL);

		if (!counted)
			return false;
		counted->stored = image;
		if (!op_counted_image_read(profile, counted))
			return false;
	}
	for (size_t i = 0; i < op_dict_len(&profile->bucket_table); i++) {
		const struct op_bucket *bucket = op_dict_at(&profile->bucket_table, i);
		struct op_counted_image *counted =
			op_counted_images_find(all, bucket->key.image_ref->image);

		if (counted)
			counted->is_exact |= bucket->key.event->is_exact;
	}
	return true;
}

int op_counted_choose_targets(struct op_profile *profile, const struct op_profile_options *options,
			      struct op_error *err, struct op_counted_images *all)
{
	const struct chooser c = { profile, options, all, err };

	all->images.value_size = sizeof(struct op_counted_image);
	all->builds.value_size = sizeof(struct op_build);
	if (!read_images(profile, all))
		return op_fail_memory(err);
	for (size_t i = 0; i < op_dict_len(&all->images); i++) {
		struct op_counted_image *counted = op_dict_at(&all->images, i);

		if (options->joins_counts)
			OP_TRY((op_counted_image_is_unknown(counted) ? join_by_name :
								       join_by_path)(&c, counted));
		if (!counted->target)
			counted->target = first_alike(all, counted);
	}
	return 0;
}
