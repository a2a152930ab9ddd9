// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/symbols/jit_object.h"

#include "libimage/internal.h"
#include "libimage/symbols/symbols.h"

static int compare_starts(const void *left, const void *right)
{
	const struct op_name *a = left, *b = right;

	return OP_COMPARE(a->start, b->start) ?: strcmp(a->name, b->name);
}

/*
 * Set the range of a function symbol; false for any other symbol. A function without a size extends
 * to the end of its section, until end_each_at_the_next() shortens it.
 */
static bool get_function_range(const struct op_elf *elf, const GElf_Sym *symbol,
			       struct op_name *ret)
{
	if (!op_symbol_is_function(symbol) || !symbol->st_name || symbol->st_shndx == SHN_UNDEF ||
	    symbol->st_shndx >= OP_MIN(elf->sections.len, (size_t)SHN_LORESERVE))
		return false;
	const GElf_Shdr *section = &elf->sections.items[symbol->st_shndx];
	uint64_t offset = symbol->st_value - (elf->header.e_type == ET_REL ? 0 : section->sh_addr);

	if (offset >= section->sh_size || section->sh_size > UINT64_MAX - section->sh_addr)
		return false;
	ret->start = section->sh_addr + offset;
	ret->size = OP_MIN(symbol->st_size ?: UINT64_MAX, section->sh_size - offset);
	return true;
}

static void end_each_at_the_next(struct op_name_list *list)
{
	op_array_sort(&list->names, compare_starts);
	for (size_t i = 1; i < list->names.len; i++) {
		struct op_name *name = &list->names.items[i - 1];

		name->size = OP_MIN(name->size, name[1].start - name->start);
	}
}

int op_binary_jit_functions(struct op_binary *binary, struct op_error *err,
			    struct op_name_list *list)
{
	const struct op_elf *elf = &binary->elf;
	struct op_symbol_table table;
	struct op_elf_stream stream;
	char text[OP_MAX_SYMBOL_NAME];
	GElf_Sym symbol;
	struct op_name name;

	if (!op_symbol_table_init(&table, elf, op_elf_section_of_type(elf, SHT_SYMTAB)))
		return op_fail(err, EBADMSG, "%s is damaged: it has no symbol table", elf->path);
	op_elf_stream_init(&stream, elf, ELF_T_SYM, table.offset, table.count, err);
	while (op_elf_stream_next(&stream, &symbol)) {
		if (!get_function_range(elf, &symbol, &name))
			continue;
		size_t len = op_symbol_table_name(&table, symbol.st_name, text, sizeof(text));

		/*
		 * Many symbols can share one long name, so the copies can be far larger than the
		 * file.
		 */
		if (list->arena.total > OP_MAX_JIT_NAME_BYTES)
			return op_fail(err, E2BIG, "%s has more than %d MB of names", elf->path,
				       OP_MAX_JIT_NAME_BYTES >> 20);
		name.name = op_arena_copy(&list->arena, text, len);
		if (!name.name || !op_array_push(&list->names, name))
			return op_fail_memory(err);
	}
	OP_TRY(stream.result);
	end_each_at_the_next(list);
	return op_symbol_table_check(&table, err);
}
