// SPDX-License-Identifier: GPL-2.0-or-later
/* Naming a binary's functions by key, which is the form of address that a session stores. */
#pragma once

#include "libimage/binary.h"

/** A zeroed list is empty. The strings live in `arena`. */
struct op_name_list {
	OP_ARRAY(struct op_name) names;
	struct op_arena arena;
};

void op_name_list_deinit(struct op_name_list *list);
/** Sort the names from @first on, and drop repeats among them. */
void op_name_list_sort(struct op_name_list *list, size_t first);

/**
 * Append to @list, sorted by start and each once, the functions that cover any of @keys (sorted,
 * each once). @kind says what the keys mean. A key outside every symbol gets its function's range
 * from .eh_frame, with the name "", or else nothing. Separate debug files are looked for under
 * @root ("" for this machine), and used only if they match. Time is linear in the symbol table, and
 * memory follows the keys.
 *
 * Names come from .symtab (the file's own, else its debug file's), or else from MiniDebugInfo and
 * .dynsym; PLT stubs are `name@plt`. A symbol with a size ends there, and one without extends to
 * the next in its section, or to the next function in .eh_frame. Where symbols nest, a key gets the
 * innermost. alias.h chooses among aliases. `@VERSION` is dropped. With .dynsym alone, a symbol
 * without a size names nothing, because stripped functions may follow it. Go code that has no
 * symbol is named from Go's own table.
 */
int op_binary_name_keys(struct op_binary *binary, enum op_image_kind kind, const char *root,
			const uint64_t *keys, size_t key_count, struct op_error *err,
			struct op_name_list *list);

/**
 * The link-time address of @key; in a module, that is the offset in .text. False if the file has
 * no such place. Kernel keys count from _stext or, without that symbol, from .text.
 */
bool op_binary_key_address(struct op_binary *binary, enum op_image_kind kind, const char *root,
			   uint64_t key, uint64_t *ret);

/**
 * For code without line numbers: set @ret[i] to the source file that the symbol table gives for
 * the function at each of the sorted link-time @addresses, in @arena, or to NULL.
 */
int op_binary_source_files(struct op_binary *binary, const char *root, const uint64_t *addresses,
			   size_t count, struct op_arena *arena, struct op_error *err,
			   const char **ret);
