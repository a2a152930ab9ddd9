// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The symbols that may stand for folded functions. A symbol table cannot tell these from aliases,
 * but it is far cheaper to read than DWARF, and most often shows that there is nothing to look for.
 *
 * GNU ld folds nothing, so in a file of its making only GCC can have. Without link-time
 * optimisation, that rules out most symbols:
 *
 * - GCC lists in .debug_aranges all the code that it gives DWARF for, so other code is left out;
 * - it folds within a unit, so a jump out of a unit is a call that the source makes;
 * - C requires different addresses for functions that other units can see, so it gives two
 *   functions one address only if either is static. The C library's aliases are all global.
 */
#pragma once

#include "libdebuginfo/folds.h"

struct op_fold_symbol {
	const char *name; /* without a suffix such as .constprop.0 */
	size_t code; /* the index of the code that it leads to */
	uint64_t address;
	bool only_jumps; /* it is a stub, elsewhere, that jumps to that code */
	bool is_repeated; /* its table has another symbol of this name and address */
	bool may_be_folded; /* it passes the rules above; of aliases, one that passes is enough */
	/* These are for the reader of DWARF, and start false. */
	bool is_function; /* a function of its own in the source, and not an alias */
	bool has_own_code; /* DWARF describes the stub as the function's code */
};

/** A zeroed one is empty. */
struct op_fold_symbols {
	OP_ARRAY(struct op_fold_symbol) all; /* sorted by name */
	bool by_lto; /* GCC optimised the file at link time */
	struct op_arena arena;
};

void op_fold_symbols_deinit(struct op_fold_symbols *symbols);

/**
 * Fill the empty @ret with the function symbols that cover, or jump to, one of @codes. The file
 * @dwarf_fd has the binary's DWARF.
 */
int op_fold_symbols_read(struct op_binary *binary, const char *root, int dwarf_fd,
			 const op_fold_list *codes, struct op_error *err,
			 struct op_fold_symbols *ret);

/** Was @binary linked by gold, which drops the symbols of local functions that it folds? */
bool op_is_linked_by_gold(const struct op_binary *binary);

/** The index of the first symbol whose name is not below @name. */
size_t op_fold_symbols_find(const struct op_fold_symbols *symbols, const char *name);
