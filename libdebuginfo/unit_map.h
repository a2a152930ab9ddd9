// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Which compilation unit holds an address, from .debug_aranges alone. libdw could tell too, but it
 * first decompresses every section of a debug file, and those are a hundred times the size.
 */
#pragma once

#include "libutil/array.h"

struct op_unit_range {
	uint64_t start, end;
	uint64_t unit; /* its offset in .debug_info */
};

typedef OP_ARRAY(struct op_unit_range) op_unit_map;

/** Fill the empty @map from the ELF file @fd. What is missing or cannot be read is left out. */
void op_unit_map_read(int fd, op_unit_map *map);

/** A range that holds @address, or comes within @distance bytes of it; or NULL. */
const struct op_unit_range *op_unit_map_near(const op_unit_map *map, uint64_t address,
					     uint64_t distance);

/** Does @map have both addresses, and in different units? */
bool op_unit_map_separates(const op_unit_map *map, uint64_t one, uint64_t other);
