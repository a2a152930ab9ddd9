// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding a binary's symbols by their names. */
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

/** Returns false when memory runs out. @name lasts only for the call. */
typedef bool op_symbol_visitor(void *context, const char *name, const struct op_symbol *symbol);

/**
 * Pass @visit every symbol of @binary that may name code, aliases included, without its `@VERSION`.
 * *@is_complete tells whether they came from a full symbol table.
 */
int op_binary_list_code_symbols(struct op_binary *binary, const char *root,
				op_symbol_visitor *visit, void *context, struct op_error *err,
				bool *is_complete);
