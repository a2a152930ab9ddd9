// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finding code that several functions share, because a linker or compiler found them identical and
 * kept one copy. An alias is only a second name, and has no entry in DWARF. A function that was
 * folded into another still has its own:
 *
 * - gold gives the entry the address of the copy, and drops the symbol if it is local;
 * - lld gives the entry the address of dropped code, and the symbol that of the copy;
 * - GCC gives the entry no code, and the symbol is at the copy or at a stub that jumps there.
 */
#pragma once

#include "libimage/binary.h"

struct op_fold {
	uint64_t start, size; /* the code of one function symbol, by link-time address */
	/* The functions that share it: mangled, sorted and followed by NULL. Or NULL. */
	const char *const *names;
	/* They are all declared on one line, as the instances of a template are. */
	bool same_source;
	/* Functions of one name but from different lines share it. `names` is then NULL. */
	bool has_namesakes;
};

typedef OP_ARRAY(struct op_fold) op_fold_list;

/** The element of the sorted @codes that starts at @address, or NULL. */
static inline struct op_fold *op_fold_at(const op_fold_list *codes, uint64_t address)
{
	const size_t found = OP_SEARCH(i, codes->len, codes->items[i].start < address);

	return found < codes->len && codes->items[found].start == address ? &codes->items[found] :
									    NULL;
}

/**
 * Fill in what follows `size` for those of @codes, sorted by start, that were folded. The
 * names go in @arena. Without DWARF, which may be in a debug file under @root, none is found.
 */
int op_find_folds(struct op_binary *binary, const char *root, op_fold_list *codes,
		  struct op_arena *arena, struct op_error *err);
