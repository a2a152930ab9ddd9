// SPDX-License-Identifier: GPL-2.0-or-later
/* Reading a binary's symbol tables a piece at a time, without loading them whole. */
#pragma once

#include "libimage/binary.h"
#include "libimage/elf/elf_file.h"

enum { OP_MAX_SYMBOL_NAME = 16384 };

struct op_symbol_table {
	const struct op_elf *elf;
	uint64_t offset, count;
	uint64_t strings_offset, strings_size;
	int result; /* negative once a name could not be read */
};

/** Set up @table for the symbol section @section of @elf. False if @section is NULL or damaged. */
bool op_symbol_table_init(struct op_symbol_table *table, const struct op_elf *elf,
			  const GElf_Shdr *section);

/** Copy as much of a name as fits, without its `@VERSION`. Returns the length copied. */
size_t op_symbol_table_name(struct op_symbol_table *table, uint32_t offset, char *ret, size_t size);

/** Fails if any name could not be read. */
int op_symbol_table_check(const struct op_symbol_table *table, struct op_error *err);

/**
 * The tables that names come from: the binary's .symtab, else its debug file's, else MiniDebugInfo
 * together with .dynsym.
 */
struct op_symbol_tables {
	struct op_symbol_table items[2];
	size_t len;
	/* There is only .dynsym, so any number of unnamed functions may lie between two symbols. */
	bool exports_only;
	struct op_elf mini_debug_info;
};

void op_symbol_tables_init(struct op_symbol_tables *tables, struct op_binary *binary,
			   const char *root);
void op_symbol_tables_deinit(struct op_symbol_tables *tables);

static inline bool op_symbol_is_function(const GElf_Sym *symbol)
{
	return GELF_ST_TYPE(symbol->st_info) == STT_FUNC ||
	       GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
}

/** Where a symbol's code or data starts: past a ppc64 descriptor, and without a Thumb bit. */
uint64_t op_symbol_address(const struct op_binary *binary, const struct op_symbol_table *table,
			   const GElf_Sym *symbol);
