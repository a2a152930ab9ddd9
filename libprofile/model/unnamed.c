// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/model/unnamed.h"

#include <inttypes.h>

#include "libutil/buffer.h"

static bool shows_unnamed(const struct op_profile_image *image)
{
	return image->image_ref && image->unnamed.all.len;
}

/* How many images with unnamed functions have the same base name as @image. */
static size_t *count_of_namesakes(struct op_dict *counts, const struct op_profile_image *image)
{
	const char *name = op_base_name(image->image_ref->path);

	return op_dict_add(counts, name, strlen(name), NULL);
}

static bool label_image(struct op_profile *profile, struct op_profile_image *image, bool with_build)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer label = { 0 };

	for (size_t i = 0; i < image->unnamed.all.len; i++) {
		struct op_function *function = &image->unnamed.all.items[i];

		label.len = 0;
		op_buffer_printf(&label, "%s", op_base_name(image->image_ref->path));
		if (with_build)
			op_buffer_printf(&label, "@%s", op_image_ref_tag(image->image_ref).text);
		op_buffer_printf(&label, "+0x%" PRIx64,
				 op_image_address(&image->about, function->start));
		function->unnamed = true;
		function->name =
			label.failed ? NULL : op_arena_copy(&profile->arena, label.data, label.len);
		if (!function->name)
			return false;
	}
	return op_functions_index(&image->unnamed, OP_NAMES_ALIASED, &profile->arena);
}

bool op_profile_label_unnamed(struct op_profile *profile)
{
	OP_AUTO(op_dict_deinit) struct op_dict counts = { .value_size = sizeof(size_t) };

	for (size_t i = 0; i < op_dict_len(&profile->images); i++) {
		const struct op_profile_image *image = op_dict_at(&profile->images, i);

		if (!shows_unnamed(image))
			continue;
		size_t *count = count_of_namesakes(&counts, image);

		if (!count)
			return false;
		++*count;
	}
	/* Exports merge frames by name, and one address in two builds is not one function. */
	for (size_t i = 0; i < op_dict_len(&profile->images); i++) {
		struct op_profile_image *image = op_dict_at(&profile->images, i);

		if (shows_unnamed(image) &&
		    !label_image(profile, image, *count_of_namesakes(&counts, image) > 1))
			return false;
	}
	return true;
}
