// SPDX-License-Identifier: GPL-2.0-or-later
/* The files on this machine that a profile's images came from. */
#pragma once

#include "libprofile/model/profile.h"

/** False for anonymous code, BPF and the like, for which no search can succeed. */
bool op_image_may_have_file(const struct op_profile_image *image);

/** op_finder_find() with all that the profile knows. Threads may call it at once. */
int op_image_find(struct op_finder *finder, const struct op_profile_image *image,
		  struct op_error *err, struct op_found_image *ret);

/**
 * Say, once for each image, that @found is not its binary, so that @samples of its samples have
 * no @lacking ("names", say).
 */
void op_image_report_missing(struct op_profile_image *image, const struct op_found_image *found,
			     uint64_t samples, const char *lacking,
			     const struct op_notices *notices);
