// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/symbols/symbols.h"

#include "libimage/debug_file.h"
#include "libimage/internal.h"
#include "libimage/mini_debug.h"

enum { MAX_HASH_WORDS = 1 << 20, NAME_PIECE_BYTES = 96 };

bool op_symbol_table_init(struct op_symbol_table *table, const struct op_elf *elf,
			  const GElf_Shdr *section)
{
	if (!op_elf_has_bytes(elf, section) || section->sh_link >= elf->sections.len)
		return false;
	const GElf_Shdr *strings = &elf->sections.items[section->sh_link];

	*table = (struct op_symbol_table){
		.elf = elf,
		.offset = section->sh_offset,
		.count = section->sh_size / op_elf_entry_size(elf, ELF_T_SYM),
		.strings_offset = strings->sh_offset,
		.strings_size = strings->sh_size,
	};
	return op_elf_has_bytes(elf, strings);
}

size_t op_symbol_table_name(struct op_symbol_table *table, uint32_t offset, char *ret, size_t size)
{
	const uint64_t left = table->strings_size - OP_MIN(offset, table->strings_size);
	const size_t most = (size_t)OP_MIN(left, size - 1);
	size_t len = 0;

	for (size_t read = 0; len == read && read < most && table->result == 0;) {
		const size_t part = OP_MIN(most - read, (size_t)NAME_PIECE_BYTES);

		table->result = op_elf_read(table->elf, table->strings_offset + offset + read, part,
					    NULL, ret + read);
		read += part;
		ret[read] = '\0';
		len += table->result == 0 ? strcspn(ret + len, "@") : 0;
	}
	ret[len] = '\0';
	return len;
}

int op_symbol_table_check(const struct op_symbol_table *table, struct op_error *err)
{
	if (table->result == 0)
		return 0;
	errno = -table->result;
	return op_fail_errno(err, "cannot read the symbol names of %s", table->elf->path);
}

/*
 * Count the dynamic symbols. A GNU hash table's chains are in symbol order, so the last symbol is
 * at the end of the chain of the last bucket in use.
 */
static uint64_t count_from_gnu_hash(const struct op_elf *elf, uint64_t table)
{
	uint64_t bucket_count = op_elf_number(elf, table, 4);
	uint64_t first_hashed = op_elf_number(elf, table + 4, 4);
	uint64_t buckets = table + 16 + op_elf_number(elf, table + 8, 4) * (elf->is_64 ? 8 : 4);
	uint64_t chains = buckets + 4 * bucket_count, last = 0;

	if (bucket_count > MAX_HASH_WORDS)
		return 0;
	while (bucket_count && !last)
		last = op_elf_number(elf, buckets + 4 * --bucket_count, 4);
	if (last < first_hashed)
		return first_hashed;
	for (; last < MAX_HASH_WORDS; last++)
		if (op_elf_number(elf, chains + 4 * (last - first_hashed), 4) & 1)
			return last + 1;
	return 0;
}

static bool dynamic_offset(const struct op_elf *elf, int64_t tag, uint64_t *ret)
{
	uint64_t address = op_elf_dynamic(elf, tag);

	return address && op_elf_address_offset(elf, address, ret);
}

/* Without section headers, only the hash table tells how many symbols there are. */
static bool init_from_dynamic(struct op_symbol_table *table, const struct op_elf *elf)
{
	uint64_t hash;

	*table = (struct op_symbol_table){ .elf = elf,
					   .strings_size = op_elf_dynamic(elf, DT_STRSZ) };
	if (dynamic_offset(elf, DT_GNU_HASH, &hash))
		table->count = count_from_gnu_hash(elf, hash);
	else if (dynamic_offset(elf, DT_HASH, &hash))
		table->count = op_elf_number(elf, hash + 4, 4);
	return dynamic_offset(elf, DT_SYMTAB, &table->offset) &&
	       dynamic_offset(elf, DT_STRTAB, &table->strings_offset) &&
	       op_elf_holds(elf, table->offset, table->count * op_elf_entry_size(elf, ELF_T_SYM)) &&
	       op_elf_holds(elf, table->strings_offset, table->strings_size);
}

static bool add_table(struct op_symbol_tables *tables, const struct op_elf *elf, uint32_t type)
{
	if (!elf || !op_symbol_table_init(&tables->items[tables->len], elf,
					  op_elf_section_of_type(elf, type)))
		return false;
	tables->len++;
	return true;
}

void op_symbol_tables_init(struct op_symbol_tables *tables, struct op_binary *binary,
			   const char *root)
{
	const struct op_elf *elf = &binary->elf;

	*tables = (struct op_symbol_tables){ 0 };
	if (add_table(tables, elf, SHT_SYMTAB) ||
	    add_table(tables, op_binary_debug_file(binary, root), SHT_SYMTAB))
		return;
	tables->exports_only = !op_elf_mini_debug_info(elf, &tables->mini_debug_info) ||
			       !add_table(tables, &tables->mini_debug_info, SHT_SYMTAB);
	if (!add_table(tables, elf, SHT_DYNSYM) &&
	    init_from_dynamic(&tables->items[tables->len], elf))
		tables->len++;
}

void op_symbol_tables_deinit(struct op_symbol_tables *tables)
{
	op_elf_deinit(&tables->mini_debug_info);
}

uint64_t op_symbol_address(const struct op_binary *binary, const struct op_symbol_table *table,
			   const GElf_Sym *symbol)
{
	const struct op_elf *elf = table->elf;
	uint64_t offset;

	if (!op_symbol_is_function(symbol))
		return symbol->st_value;
	if (elf->header.e_machine == EM_ARM)
		return symbol->st_value & ~UINT64_C(1);
	if (elf->header.e_machine == EM_PPC64 && symbol->st_shndx < elf->sections.len &&
	    strcmp(op_elf_section_name(elf, &elf->sections.items[symbol->st_shndx]), ".opd") == 0 &&
	    op_elf_address_offset(&binary->elf, symbol->st_value, &offset))
		return op_elf_number(&binary->elf, offset, 8);
	return symbol->st_value;
}
