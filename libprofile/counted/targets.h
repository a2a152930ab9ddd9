// SPDX-License-Identifier: GPL-2.0-or-later
/* Choosing the image, and the program, that each image of counted code is shown under. */
#pragma once

#include "libprofile/counted/image.h"

/** A zeroed one is empty. */
struct op_counted_images {
	struct op_dict images; /* of struct op_counted_image, by its stored image */
	struct op_dict
		builds; /* of struct op_build, by its recorded image; matches point into it */
};

/** Fill the zeroed @all, with each image's `target` and its functions' matches. */
int op_counted_choose_targets(struct op_profile *profile, const struct op_profile_options *options,
			      struct op_error *err, struct op_counted_images *all);
void op_counted_images_deinit(struct op_counted_images *all);

/** What @all has for the stored @image, or NULL if that is not counted code. */
struct op_counted_image *op_counted_images_find(const struct op_counted_images *all,
						const struct op_profile_image *image);

/** The program to show for the counts whose records name the program @app. */
struct op_image_ref *op_counted_choose_app(const struct op_profile *profile,
					   const struct op_profile_options *options,
					   const struct op_counted_images *all,
					   struct op_image_ref *app);
