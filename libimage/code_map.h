// SPDX-License-Identifier: GPL-2.0-or-later
/* The ranges of link-time addresses at which a binary has code. */
#pragma once

#include "libimage/binary.h"

struct op_code_range {
	uint64_t start, end;
};

struct op_code_map {
	const char *path; /* borrowed, for messages */
	bool has_mode_bit; /* bit 0 of a code address selects Thumb or microMIPS */
	OP_ARRAY(struct op_code_range) ranges; /* sorted; no two touch or overlap */
};

/**
 * Fill @map with the loaded executable sections or, in a file without sections, the executable
 * segments. ENOEXEC if there are none. Call op_code_map_deinit() whatever the result.
 */
int op_code_map_init(struct op_code_map *map, const struct op_binary *binary, struct op_error *err);
void op_code_map_deinit(struct op_code_map *map);

/** The first range that ends after @address, or NULL. */
const struct op_code_range *op_code_map_from(const struct op_code_map *map, uint64_t address);

/** Is there code at *@address? The Thumb or microMIPS bit is first cleared in *@address. */
bool op_code_map_contains(const struct op_code_map *map, uint64_t *address);

/** Add to @err a hint that says where the binary's code lies, and return @result. */
int op_code_map_hint(const struct op_code_map *map, int result, struct op_error *err);
