// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where an image's functions start and end. x86 code can be cut into instructions only forwards,
 * from a known start. Addresses are link-time ones.
 */
#pragma once

#include "libimage/code_map.h"
#include "libimage/go/table.h"

/** A zeroed one is empty. */
struct op_function_ranges {
	OP_ARRAY(struct op_code_range) sorted; /* no two overlap */
	OP_ARRAY(uint64_t) starts; /* of every function, those that lie inside another included */
	struct op_go_table *go; /* NULL unless the image has Go's table of functions */
};

/** Read .eh_frame and the symbol tables into the zeroed @ranges. False when memory runs out. */
bool op_function_ranges_init(struct op_function_ranges *ranges, const struct op_elf *elf);
void op_function_ranges_deinit(struct op_function_ranges *ranges);

/** Find the function that holds @address. @elf must have the same content as at the start. */
bool op_function_ranges_find(struct op_function_ranges *ranges, const struct op_elf *elf,
			     uint64_t address, struct op_code_range *ret);
