// SPDX-License-Identifier: GPL-2.0-or-later
/* The vdso has no file. The kernel maps one for each word size that it runs. */
#pragma once

#include "libcollect/maps/images.h"
#include "libcollect/source.h"

/** Zeroed, it knows none. It holds its paths for as long as the images live. */
struct op_vdsos {
	struct op_image_path *narrow, *wide;
};

/** The image_path for the vdso that @change maps; NULL without memory. */
struct op_image_path *op_vdsos_resolve(struct op_vdsos *vdsos, struct op_images *images,
				       const struct op_change *change);
