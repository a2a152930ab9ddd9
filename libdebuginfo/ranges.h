// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding the DWARF entry whose code holds an address. */
#pragma once

#include "libdebuginfo/package.h"
#include "libutil/array.h"

struct op_die_range {
	uint64_t start, end;
	uint64_t max_end; /* the furthest end of this range and those before it */
	Dwarf_Die die;
};

/** A zeroed list is empty. Add all the entries and sort the list before any lookup. */
typedef OP_ARRAY(struct op_die_range) op_die_ranges;

/**
 * Add the code ranges of @die, whose unit is @packaged if it is in a package. A range that starts
 * at 0 describes code that the linker dropped, and is skipped unless @code_at_zero. False when
 * memory runs out.
 */
bool op_die_ranges_add(op_die_ranges *ranges, Dwarf_Die *die,
		       const struct op_packaged_unit *packaged, bool code_at_zero);
void op_die_ranges_sort(op_die_ranges *ranges);
/** The range that holds @address and starts last, or NULL. */
struct op_die_range *op_die_range_at(const op_die_ranges *ranges, uint64_t address);
/** The DWARF entry of the range that op_die_range_at() finds, or NULL. */
Dwarf_Die *op_die_ranges_find(const op_die_ranges *ranges, uint64_t address);
