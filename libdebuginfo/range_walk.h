// SPDX-License-Identifier: GPL-2.0-or-later
/* Listing the code ranges of a DWARF entry, which may come from a package. */
#pragma once

#include "libdebuginfo/package.h"

/** Start with `{ .die = DIE, .packaged = UNIT }`. */
struct op_range_walk {
	Dwarf_Die *die;
	const struct op_packaged_unit
		*packaged; /* the entry's unit if it is in a package, or NULL */
	Dwarf_Addr start, end; /* the current range, which may be empty */

	Dwarf_Addr base;
	ptrdiff_t next; /* 0 before the first range */
	struct op_cursor list;
};

/** Move to the next range. False after the last, or where the list is damaged. */
bool op_range_walk_next(struct op_range_walk *walk);
