// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The symbols that may stand for folded functions. A symbol table cannot tell these from aliases,
 * but it is far cheaper to read than DWARF, and most often shows that there is nothing to look for.
 */
#pragma once

#include "libdebuginfo/folds.h"

struct op_fold_symbol {
	const char *name; /* without a suffix such as .constprop.0 */
	size_t code; /* the index of the code that it leads to */
	uint64_t address;
	bool only_jumps; /* it is a stub, elsewhere, that jumps to that code */
	bool is_repeated; /* its table has another symbol of this name and address */
	/* These are for the reader of DWARF, and start false. */
	bool is_function; /* a function of its own in the source, and not an alias */
	bool has_own_code; /* DWARF describes the stub as the function's code */
};

/** A zeroed one is empty. */
struct op_fold_symbols {
	OP_ARRAY(struct op_fold_symbol) all; /* sorted by name */
	struct op_arena arena;
};

void op_fold_symbols_deinit(struct op_fold_symbols *symbols);

/** Fill the empty @ret with the function symbols that cover, or jump to, one of @codes. */
int op_fold_symbols_read(struct op_binary *binary, const char *root, const op_fold_list *codes,
			 struct op_error *err, struct op_fold_symbols *ret);

/** The index of the first symbol whose name is not below @name. */
size_t op_fold_symbols_find(const struct op_fold_symbols *symbols, const char *name);
