// SPDX-License-Identifier: GPL-2.0-or-later
/* Where an image's code lies, by link-time address. */
#pragma once

#include "libimage/binary.h"

struct op_code_range {
	uint64_t start, end;
};

struct op_code_map {
	const char *path; /* borrowed, for messages */
	bool has_mode_bit; /* bit 0 of a code address selects Thumb or microMIPS */
	OP_ARRAY(struct op_code_range) ranges; /* sorted, and apart from each other */
};

/**
 * The loaded executable sections or, without sections, the executable segments. ENOEXEC if there
 * are none. Call op_code_map_deinit() whatever the result.
 */
int op_code_map_init(struct op_code_map *map, const struct op_binary *binary, struct op_error *err);
void op_code_map_deinit(struct op_code_map *map);

/** The first range that ends after @address, or NULL. */
const struct op_code_range *op_code_map_from(const struct op_code_map *map, uint64_t address);

/** Take the mode bit off *@address. False if there is no code there. */
bool op_code_map_contains(const struct op_code_map *map, uint64_t *address);

/** Give @result the hint that names the code's extent, and yield it. */
int op_code_map_hint(const struct op_code_map *map, int result, struct op_error *err);
