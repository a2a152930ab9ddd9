// SPDX-License-Identifier: GPL-2.0-or-later
/* The functions of runtime.h that read a runtime's file. */
#include "libimage/symbols/symbols.h"
#include "libcollect/runtimes/runtime.h"

enum { LONGEST_NAME = 256, STRINGS_BLOCK = 32 << 10, MOST_MATCHES = 256 };

/* The search holds up the recorder, and any user can make a sparse file that is named `node`. */
enum { MOST_STRING_BYTES = 64 << 20, MOST_SYMBOLS = 1 << 20 };

/** The places in a string table that hold a wanted name. */
struct matches {
	size_t count;
	struct {
		uint64_t offset;
		struct op_runtime_symbol *symbol;
	} items[MOST_MATCHES];
};

/*
 * Symbols are not in the order of their names, so reading each one's name would take a system call,
 * and Node has 60,000. The strings are searched first instead. A name may be the end of another.
 */
static int match_names(const struct op_symbol_table *table, struct op_runtime_symbol *symbols,
		       size_t count, struct op_error *err, struct matches *matches)
{
	char block[STRINGS_BLOCK + LONGEST_NAME];

	for (uint64_t start = 0; start < table->strings_size; start += STRINGS_BLOCK) {
		const size_t len = (size_t)OP_MIN(table->strings_size - start, sizeof(block));

		OP_TRY(op_elf_read(table->elf, table->strings_offset + start, len, err, block));
		for (struct op_runtime_symbol *wanted = symbols; wanted < symbols + count;
		     wanted++) {
			const size_t size = strlen(wanted->name) + 1;

			for (const char *at = block;
			     !wanted->address && matches->count < MOST_MATCHES &&
			     (at = memmem(at, (size_t)(block + len - at), wanted->name, size)) &&
			     at < block + STRINGS_BLOCK;
			     at += size) {
				matches->items[matches->count].offset =
					start + (size_t)(at - block);
				matches->items[matches->count++].symbol = wanted;
			}
		}
	}
	return 0;
}

static int search_table(const struct op_elf *elf, uint32_t type, struct op_runtime_symbol *symbols,
			size_t count, struct op_error *err)
{
	struct op_symbol_table table;
	struct op_elf_stream stream;
	struct matches matches = { 0 };
	size_t missing = 0;

	for (size_t i = 0; i < count; i++)
		missing += !symbols[i].address;
	if (!missing || !op_symbol_table_init(&table, elf, op_elf_section_of_type(elf, type)) ||
	    table.strings_size > MOST_STRING_BYTES || table.count > MOST_SYMBOLS)
		return 0;
	OP_TRY(match_names(&table, symbols, count, err, &matches));
	op_elf_stream_init(&stream, elf, ELF_T_SYM, table.offset, table.count, err);
	for (GElf_Sym symbol; missing && matches.count && op_elf_stream_next(&stream, &symbol);) {
		if (symbol.st_shndx == SHN_UNDEF || !symbol.st_value)
			continue;
		for (size_t i = 0; i < matches.count; i++) {
			struct op_runtime_symbol *wanted = matches.items[i].symbol;

			if (matches.items[i].offset != symbol.st_name || wanted->address)
				continue;
			wanted->address = symbol.st_value;
			wanted->size = symbol.st_size;
			missing--;
		}
	}
	return stream.result;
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
