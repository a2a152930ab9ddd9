// SPDX-License-Identifier: GPL-2.0-or-later
/* Which program or image of one profile is which of another, whatever was rebuilt or moved. */
#pragma once

#include "libprofile/model/profile.h"

enum op_side { OP_OLD, OP_NEW, OP_SIDES };

/** A zeroed one is empty. It points into both profiles. */
struct op_pairing {
	struct op_dict paths, base_names;
};

/**
 * Pair by path, and what is left by base name where each side has just one of that name.
 * False when memory runs out.
 */
bool op_pairing_build(struct op_pairing *pairing, const struct op_profile *const sides[OP_SIDES]);
void op_pairing_deinit(struct op_pairing *pairing);

/** The one image_ref that stands for @image_ref, which a bucket has, and for all that it pairs
 * with. */
const struct op_image_ref *op_pairing_find(const struct op_pairing *pairing,
					   const struct op_image_ref *image_ref);
