// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/symbols/variables.h"

#include "libimage/internal.h"
#include "libimage/symbols/alias.h"
#include "libimage/symbols/symbols.h"

bool op_binary_load_segments(const struct op_binary *binary, op_load_segments *ret)
{
	for (size_t i = 0; i < binary->elf.segments.len; i++) {
		const GElf_Phdr *header = &binary->elf.segments.items[i];
		const struct op_load_segment segment = { header->p_offset, header->p_vaddr,
							 header->p_filesz, header->p_memsz,
							 header->p_flags & PF_X };

		if (header->p_type == PT_LOAD && !op_array_push(ret, segment))
			return false;
	}
	return true;
}

static bool is_variable(const struct op_elf *elf, const GElf_Sym *symbol)
{
	if (GELF_ST_TYPE(symbol->st_info) != STT_OBJECT || symbol->st_shndx == SHN_UNDEF ||
	    symbol->st_shndx == SHN_ABS || symbol->st_value + symbol->st_size <= symbol->st_value)
		return false;
	/* Skip symbols in sections that are never loaded: their values are not addresses. */
	return symbol->st_shndx >= elf->sections.len ||
	       elf->sections.items[symbol->st_shndx].sh_flags & SHF_ALLOC;
}

static int read_table(struct op_symbol_table *table, struct op_error *err,
		      struct op_variables *variables)
{
	char name[OP_MAX_SYMBOL_NAME];
	struct op_elf_stream stream;

	op_elf_stream_init(&stream, table->elf, ELF_T_SYM, table->offset, table->count, err);
	for (GElf_Sym symbol; op_elf_stream_next(&stream, &symbol);) {
		if (!is_variable(table->elf, &symbol) ||
		    !op_symbol_table_name(table, symbol.st_name, name, sizeof(name)))
			continue;
		const struct op_variable variable = {
			.start = symbol.st_value,
			.end = symbol.st_value + symbol.st_size,
			.name = op_arena_strdup(&variables->names, name),
			.binding = GELF_ST_BIND(symbol.st_info),
		};

		if (!variable.name || !op_array_push(&variables->sorted, variable))
			return op_fail_memory(err);
	}
	OP_TRY(stream.result);
	return op_symbol_table_check(table, err);
}

/* Lookups walk backwards, so the best comes last: the smallest variable, by its best name. */
static int compare_variables(const void *left, const void *right)
{
	const struct op_variable *a = left, *b = right;

	if (a->start != b->start || a->end != b->end)
		return OP_COMPARE(a->start, b->start) ?: OP_COMPARE(b->end, a->end);
	return op_compare_aliases(op_elf_alias(a->name, a->binding),
				  op_elf_alias(b->name, b->binding));
}

int op_binary_variables(struct op_binary *binary, struct op_error *err, struct op_variables *ret)
{
	OP_AUTO(op_symbol_tables_deinit) struct op_symbol_tables tables;
	uint64_t max_end = 0;

	op_symbol_tables_init(&tables, binary, "");
	for (size_t i = 0; i < tables.len; i++) {
		int result = read_table(&tables.items[i], err, ret);

		if (result < 0) {
			op_variables_deinit(ret);
			return result;
		}
	}
	op_array_sort(&ret->sorted, compare_variables);
	for (size_t i = 0; i < ret->sorted.len; i++)
		ret->sorted.items[i].max_end = max_end = OP_MAX(max_end, ret->sorted.items[i].end);
	return 0;
}

void op_variables_deinit(struct op_variables *variables)
{
	op_array_deinit(&variables->sorted);
	op_arena_deinit(&variables->names);
}

const char *op_variables_find(const struct op_variables *variables, uint64_t address)
{
	const struct op_variable *items = variables->sorted.items;
	size_t after = OP_SEARCH(i, variables->sorted.len, items[i].start <= address);

	while (after-- > 0 && items[after].max_end > address) {
		if (items[after].end > address)
			return items[after].name;
	}
	return NULL;
}
