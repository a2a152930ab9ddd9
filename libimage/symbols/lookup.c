// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/symbols/lookup.h"

#include "libimage/symbols/symbols.h"

/* Keeps the first global symbol called @name in *@best, or failing that the first local one. */
static int find_in_table(struct op_binary *binary, struct op_symbol_table *table, const char *name,
			 struct op_error *err, GElf_Sym *best)
{
	size_t size = OP_MIN(strlen(name) + 2, OP_MAX_SYMBOL_NAME);
	char text[OP_MAX_SYMBOL_NAME];
	struct op_elf_stream stream;

	op_elf_stream_init(&stream, table->elf, ELF_T_SYM, table->offset, table->count, err);
	for (GElf_Sym symbol;
	     GELF_ST_BIND(best->st_info) == STB_LOCAL && op_elf_stream_next(&stream, &symbol);) {
		int type = GELF_ST_TYPE(symbol.st_info);

		if (symbol.st_shndx == SHN_UNDEF || type == STT_FILE || type == STT_SECTION ||
		    type == STT_TLS ||
		    (best->st_shndx && GELF_ST_BIND(symbol.st_info) == STB_LOCAL))
			continue;
		if (op_symbol_table_name(table, symbol.st_name, text, size) &&
		    strcmp(text, name) == 0) {
			*best = symbol;
			best->st_value = op_symbol_address(binary, table, &symbol);
		}
	}
	OP_TRY(stream.result);
	return op_symbol_table_check(table, err);
}

int op_binary_find_symbol(struct op_binary *binary, const char *root, const char *name,
			  struct op_error *err, struct op_symbol *ret)
{
	OP_AUTO(op_symbol_tables_deinit) struct op_symbol_tables tables;
	GElf_Sym best = { 0 };

	op_symbol_tables_init(&tables, binary, root);
	for (size_t i = 0; i < tables.len; i++)
		OP_TRY(find_in_table(binary, &tables.items[i], name, err, &best));
	if (best.st_shndx == SHN_UNDEF)
		return op_fail(err, ENOENT, "%s has no symbol %s", op_binary_image(binary)->name,
			       name);
	*ret = (struct op_symbol){ best.st_value, best.st_size, op_symbol_is_function(&best) };
	return 0;
}

static int list_table(struct op_binary *binary, struct op_symbol_table *table,
		      op_symbol_visitor *visit, void *context, struct op_error *err)
{
	char name[OP_MAX_SYMBOL_NAME];
	struct op_elf_stream stream;

	op_elf_stream_init(&stream, table->elf, ELF_T_SYM, table->offset, table->count, err);
	for (GElf_Sym symbol; op_elf_stream_next(&stream, &symbol);) {
		const bool is_function = op_symbol_is_function(&symbol);

		if (symbol.st_shndx == SHN_UNDEF ||
		    (!is_function && GELF_ST_TYPE(symbol.st_info) != STT_NOTYPE) ||
		    !op_symbol_table_name(table, symbol.st_name, name, sizeof(name)))
			continue;
		const struct op_symbol found = { op_symbol_address(binary, table, &symbol),
						 symbol.st_size, is_function };

		if (!visit(context, name, &found))
			return op_fail_memory(err);
	}
	OP_TRY(stream.result);
	return op_symbol_table_check(table, err);
}

int op_binary_list_code_symbols(struct op_binary *binary, const char *root,
				op_symbol_visitor *visit, void *context, struct op_error *err,
				bool *is_complete)
{
	OP_AUTO(op_symbol_tables_deinit) struct op_symbol_tables tables;

	op_symbol_tables_init(&tables, binary, root);
	for (size_t i = 0; i < tables.len; i++)
		OP_TRY(list_table(binary, &tables.items[i], visit, context, err));
	*is_complete = tables.len == 1 && !tables.exports_only;
	return 0;
}
