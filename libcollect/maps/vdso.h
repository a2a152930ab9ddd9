// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the image of the vdso, which has no file. The kernel has one vdso for each word size. */
#pragma once

#include "libcollect/helper/helpers.h"
#include "libcollect/maps/images.h"

/** The 32-bit and 64-bit vdsos, each NULL until it is first seen, and held from then on. */
struct op_vdsos {
	struct op_image_path *narrow, *wide;
	struct op_helpers *helpers; /* borrowed; may be NULL */
};

/** The image path of the vdso that @change maps; NULL when memory runs out. */
struct op_image_path *op_vdsos_resolve(struct op_vdsos *vdsos, struct op_images *images,
				       const struct op_change *change);
