// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding the DWARF entry whose code holds an address. */
#pragma once

#include <elfutils/libdw.h>

#include "libutil/array.h"

struct op_die_range {
	uint64_t start, end;
	uint64_t reach; /* the furthest end of this range and those before it */
	Dwarf_Die die;
};

/** A zeroed one is empty. Add entries, sort, then find. */
typedef OP_ARRAY(struct op_die_range) op_die_ranges;

/** False when memory runs out. Ranges from address 0 are dropped code, unless @code_at_zero. */
bool op_die_ranges_add(op_die_ranges *ranges, Dwarf_Die *die, bool code_at_zero);
void op_die_ranges_sort(op_die_ranges *ranges);
/** The range that holds @address and starts last, or NULL. */
struct op_die_range *op_die_range_at(const op_die_ranges *ranges, uint64_t address);
/** That range's entry, or NULL. */
Dwarf_Die *op_die_ranges_find(const op_die_ranges *ranges, uint64_t address);
