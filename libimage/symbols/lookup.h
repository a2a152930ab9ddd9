// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding one of a binary's symbols by its name. */
#pragma once

#include "libimage/binary.h"

struct op_symbol {
	uint64_t address, size; /* link-time, without the Thumb bit; the size may be 0 */
	bool is_function;
};

/**
 * Find a function or variable that @binary defines, by its mangled name. ENOENT if there is none.
 */
int op_binary_find_symbol(struct op_binary *binary, const char *root, const char *name,
			  struct op_error *err, struct op_symbol *ret);
