// SPDX-License-Identifier: GPL-2.0-or-later
/* Where a binary keeps its data: its load segments as they lie in memory, and its variables. */
#pragma once

#include "libimage/binary.h"

/** Addresses are link-time ones. Past `file_size`, a segment is zeroed memory: the .bss. */
struct op_load_segment {
	uint64_t offset, address, file_size, memory_size;
	bool executable;
};

typedef OP_ARRAY(struct op_load_segment) op_load_segments;

/** Append the load segments, in their order. False when memory runs out. */
bool op_binary_load_segments(const struct op_binary *binary, op_load_segments *ret);

struct op_variable {
	uint64_t start, end;
	uint64_t max_end; /* the highest `end` of this variable and all before it */
	const char *name;
	uint8_t binding; /* STB_*, for the choice among aliases */
};

/** A binary's variables, sorted by address. A zeroed struct is empty. */
struct op_variables {
	OP_ARRAY(struct op_variable) sorted;
	struct op_arena names;
};

/** Fill the empty @ret with the data symbols that have a size. It stays empty after a failure. */
int op_binary_variables(struct op_binary *binary, struct op_error *err, struct op_variables *ret);
void op_variables_deinit(struct op_variables *variables);

/** The name of the innermost variable that covers the link-time @address, or NULL. */
const char *op_variables_find(const struct op_variables *variables, uint64_t address);
