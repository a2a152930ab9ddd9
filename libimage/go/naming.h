// SPDX-License-Identifier: GPL-2.0-or-later
/* Naming the functions of a Go program that has no symbol table. */
#pragma once

#include "libformat/records.h"
#include "libimage/elf/elf_file.h"
#include "libutil/arena.h"

/**
 * For each of the sorted link-time @addresses whose element of @ret has no name yet, fill that in
 * from Go's function table, if @elf has one. The names go in @arena.
 */
int op_match_go_functions(const struct op_elf *elf, const uint64_t *addresses, size_t count,
			  struct op_arena *arena, struct op_error *err, struct op_name *ret);

/** Could @a and @b be one function's names in the symbol table and in Go's own table? */
bool op_go_names_agree(const char *a, const char *b);
