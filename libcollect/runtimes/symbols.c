// SPDX-License-Identifier: GPL-2.0-or-later
/* The functions of runtime.h that read a runtime's file. */
#include "libimage/symbols/symbols.h"
#include "libcollect/runtimes/runtime.h"

enum { LONGEST_NAME = 256 };

static int search_table(const struct op_elf *elf, uint32_t type, struct op_runtime_symbol *symbols,
			size_t count, struct op_error *err)
{
	struct op_symbol_table table;
	struct op_elf_stream stream;
	char name[LONGEST_NAME];
	size_t missing = 0;

	for (size_t i = 0; i < count; i++)
		missing += !symbols[i].address;
	if (!op_symbol_table_init(&table, elf, op_elf_section_of_type(elf, type)))
		return 0;
	op_elf_stream_init(&stream, elf, ELF_T_SYM, table.offset, table.count, err);
	for (GElf_Sym symbol; missing && op_elf_stream_next(&stream, &symbol);) {
		if (symbol.st_shndx == SHN_UNDEF || !symbol.st_value ||
		    !op_symbol_table_name(&table, symbol.st_name, name, sizeof(name)))
			continue;
		for (struct op_runtime_symbol *wanted = symbols; wanted < symbols + count;
		     wanted++) {
			if (wanted->address || wanted->name[0] != name[0] ||
			    strcmp(wanted->name, name) != 0)
				continue;
			wanted->address = symbol.st_value;
			wanted->size = symbol.st_size;
			missing--;
		}
	}
	OP_TRY(stream.result);
	return op_symbol_table_check(&table, err);
}

int op_runtime_find_symbols(const struct op_runtime_file *file, struct op_runtime_symbol *symbols,
			    size_t count, struct op_error *err)
{
	for (size_t i = 0; i < count; i++)
		symbols[i].address = symbols[i].size = 0;
	OP_TRY(search_table(file->elf, SHT_DYNSYM, symbols, count, err));
	return search_table(file->elf, SHT_SYMTAB, symbols, count, err);
}

bool op_runtime_file_read(const struct op_runtime_file *file, uint64_t address, size_t len,
			  void *ret)
{
	uint64_t offset;

	return op_elf_address_offset(file->elf, address, &offset) &&
	       op_elf_read(file->elf, offset, len, NULL, ret) == 0;
}
