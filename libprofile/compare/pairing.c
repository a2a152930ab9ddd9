// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/compare/pairing.h"

struct path {
	struct op_image_ref image_ref; /* stands for every build at this path */
	bool on_side[OP_SIDES];
	struct path *moved_to; /* the same image in the new profile, at another path */
	const struct op_image *build; /* the first that was seen there */
	bool has_several_builds, lacks_ranges;
};

/* The paths that share a base name and occur in only one of the two profiles. */
struct base_name_group {
	struct path *last[OP_SIDES];
	size_t count[OP_SIDES];
};

/*
 * Return a path that stays the same between runs. Anonymous code is named after a process and a
 * range, which change, so all of it is called "anon". OProfile's data keeps its own names.
 */
static const char *stable_path(const struct op_image_ref *image_ref)
{
	const struct op_profile_image *image = image_ref->image;

	return image && image->about.kind == OP_IMAGE_ANON && !image->foreign ? "anon" :
										image_ref->path;
}

static void note_build(struct path *path, const struct op_image *build, bool lacks_ranges)
{
	path->has_several_builds |= path->build && !op_images_are_same(path->build, build);
	path->build = path->build ?: build;
	path->lacks_ranges |= lacks_ranges;
}

bool op_pairing_add(struct op_pairing *pairing, const struct op_image_ref *image_ref,
		    enum op_side side)
{
	const char *name = stable_path(image_ref);

	pairing->paths.value_size = sizeof(struct path);
	struct path *path = op_dict_add(&pairing->paths, name, strlen(name), NULL);

	if (!path)
		return false;
	path->on_side[side] = true;
	path->image_ref.path = name;
	if (!image_ref->image)
		return true;
	path->image_ref.image = image_ref->image;
	note_build(path, &image_ref->image->about, !image_ref->image->unnamed.spans.len);
	return true;
}

bool op_pairing_finish(struct op_pairing *pairing)
{
	pairing->base_names.value_size = sizeof(struct base_name_group);
	for (size_t i = 0; i < op_dict_len(&pairing->paths); i++) {
		struct path *path = op_dict_at(&pairing->paths, i);
		const char *name = op_base_name(path->image_ref.path);
		enum op_side side = path->on_side[OP_OLD] ? OP_OLD : OP_NEW;

		if (path->on_side[OP_OLD] && path->on_side[OP_NEW])
			continue;
		struct base_name_group *group =
			op_dict_add(&pairing->base_names, name, strlen(name), NULL);

		if (!group)
			return false;
		group->last[side] = path;
		group->count[side]++;
	}
	for (size_t i = 0; i < op_dict_len(&pairing->base_names); i++) {
		const struct base_name_group *group = op_dict_at(&pairing->base_names, i);
		struct path *old = group->last[OP_OLD], *new = group->last[OP_NEW];

		if (group->count[OP_OLD] != 1 || group->count[OP_NEW] != 1)
			continue;
		old->moved_to = new;
		new->has_several_builds |= old->has_several_builds;
		if (old->build)
			note_build(new, old->build, old->lacks_ranges);
		if (!new->image_ref.image)
			new->image_ref.image = old->image_ref.image;
	}
	return true;
}

bool op_pairing_build(struct op_pairing *pairing, const struct op_table sides[OP_SIDES])
{
	for (int side = 0; side < OP_SIDES; side++) {
		for (size_t i = 0; i < sides[side].rows.len; i++) {
			const struct op_row *row = sides[side].rows.items[i];

			if (!op_pairing_add(pairing, row->app, side) ||
			    !op_pairing_add(pairing, row->image_ref, side))
				return false;
		}
	}
	return op_pairing_finish(pairing);
}

void op_pairing_deinit(struct op_pairing *pairing)
{
	op_dict_deinit(&pairing->paths);
	op_dict_deinit(&pairing->base_names);
}

const struct op_image_ref *op_pairing_find(const struct op_pairing *pairing,
					   const struct op_image_ref *image_ref)
{
	const char *name = stable_path(image_ref);
	const struct path *path = op_dict_find(&pairing->paths, name, strlen(name));

	return &(path->moved_to ?: path)->image_ref;
}

bool op_pairing_has_same_ranges(const struct op_image_ref *paired)
{
	const struct path *path = OP_CONTAINER_OF(paired, const struct path, image_ref);

	return !path->has_several_builds && !path->lacks_ranges;
}
