// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Symbols that have no file to go back to, such as the kernel's. Reading kallsyms again at each
 * flush would cost more than all the samples do, so the names are kept here, compressed.
 */
#pragma once

#include "libimage/binary.h"
#include "libimage/symbols/names.h"

struct op_packed_symbols;

struct op_packed_symbols *op_packed_symbols_create(void);
void op_packed_symbols_destroy(struct op_packed_symbols *table);

/**
 * Add a symbol; they may come in any order. A symbol extends to the next one, and a NULL @name only
 * ends the one before it. Of several at one offset, the highest @rank wins. False when memory runs
 * out.
 */
bool op_packed_symbols_add(struct op_packed_symbols *table, uint32_t offset, const char *name,
			   unsigned int rank);
enum { OP_SYMBOL_RANKS = 8 };

/** Call it after the last symbol, with the offset at which that one ends. */
bool op_packed_symbols_finish(struct op_packed_symbols *table, uint32_t end);

/** Add the symbols that contain the sorted @keys to @list, as op_binary_name_keys() does. */
int op_packed_symbols_name_keys(const struct op_packed_symbols *table, const uint64_t *keys,
				size_t key_count, struct op_error *err, struct op_name_list *list);
