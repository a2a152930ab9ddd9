// SPDX-License-Identifier: GPL-2.0-or-later
/* Matching the programs and images of two profiles, even if they were rebuilt or moved. */
#pragma once

#include "libprofile/views/table.h"

enum op_side { OP_OLD, OP_NEW, OP_SIDES };

/** A zeroed one is empty. It points into both profiles. */
struct op_pairing {
	struct op_dict paths, base_names;
};

/**
 * Match the images of two tables by path. Those left over are matched by base name, if each table
 * has exactly one of that name. Returns false when memory runs out.
 */
bool op_pairing_build(struct op_pairing *pairing, const struct op_table sides[OP_SIDES]);
/** These two do the same in steps, for images that are in no table. */
bool op_pairing_add(struct op_pairing *pairing, const struct op_image_ref *image_ref,
		    enum op_side side);
bool op_pairing_finish(struct op_pairing *pairing);
void op_pairing_deinit(struct op_pairing *pairing);

/**
 * Return the reference that represents both @image_ref and its match in the other profile.
 * @image_ref must come from a row of one of the tables, or have been added.
 */
const struct op_image_ref *op_pairing_find(const struct op_pairing *pairing,
					   const struct op_image_ref *image_ref);

/**
 * Can the unnamed functions of @paired, a result of op_pairing_find(), be matched by address? That
 * takes one build, whose ranges both profiles know.
 */
bool op_pairing_has_same_ranges(const struct op_image_ref *paired);
