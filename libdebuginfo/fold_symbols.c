// SPDX-License-Identifier: GPL-2.0-or-later
#include "libdebuginfo/fold_symbols.h"

#include "libimage/symbols/jump.h"
#include "libimage/symbols/symbols.h"

/* This is room for a landing pad and a jump. */
enum { MAX_STUB_SIZE = 12 };

void op_fold_symbols_deinit(struct op_fold_symbols *symbols)
{
	op_array_deinit(&symbols->all);
	op_arena_deinit(&symbols->arena);
}

/* A compiler's copies and parts of a function have the function's own name in DWARF. */
static void drop_suffix(char *name)
{
	static const char *const suffixes[] = { ".cold", ".constprop",	 ".isra",
						".llvm", ".localalias",	 ".lto_priv",
						".part", ".specialized", ".__uniq" };

	for (size_t i = 0; i < OP_COUNT_OF(suffixes); i++) {
		char *suffix = strstr(name, suffixes[i]);

		/* The two dots that Rust writes for "::" start no suffix. */
		if (suffix && suffix > name && suffix[-1] != '.')
			*suffix = '\0';
	}
}

/* Does @entry cover one of @codes, or jump to one? If so, fill in all of *@ret but the name. */
static bool leads_to_code(const struct op_binary *binary, const struct op_symbol_table *table,
			  const GElf_Sym *entry, const op_fold_list *codes,
			  struct op_fold_symbol *ret)
{
	const uint64_t address = op_symbol_address(binary, table, entry);
	const uint64_t target = entry->st_size <= MAX_STUB_SIZE ?
					op_jump_target(op_binary_elf(binary), address) :
					0;
	const struct op_fold *code = target && target != address ? op_fold_at(codes, target) : NULL;

	*ret = (struct op_fold_symbol){ .address = address, .only_jumps = code != NULL };
	code = code ?: op_fold_at(codes, address);
	if (!code || (!ret->only_jumps && code->size != entry->st_size))
		return false;
	ret->code = (size_t)(code - codes->items);
	return true;
}

static int compare_symbols(const void *left, const void *right)
{
	const struct op_fold_symbol *a = left, *b = right;

	return strcmp(a->name, b->name) ?: OP_COMPARE(a->address, b->address);
}

/* The symbols from @first on are those of one table, which lists a function only once. */
static void mark_repeats(struct op_fold_symbols *symbols, size_t first)
{
	struct op_fold_symbol *all = symbols->all.items;

	if (first < symbols->all.len)
		op_sort(all + first, symbols->all.len - first, sizeof(*all), compare_symbols);
	for (size_t i = first + 1; i < symbols->all.len; i++)
		all[i].is_repeated = !all[i].only_jumps && !compare_symbols(&all[i - 1], &all[i]);
}

static int read_table(const struct op_binary *binary, struct op_symbol_table *table,
		      const op_fold_list *codes, struct op_error *err, struct op_fold_symbols *ret)
{
	const size_t first = ret->all.len;
	char name[OP_MAX_SYMBOL_NAME];
	struct op_elf_stream stream;

	op_elf_stream_init(&stream, table->elf, ELF_T_SYM, table->offset, table->count, err);
	for (GElf_Sym entry; op_elf_stream_next(&stream, &entry);) {
		struct op_fold_symbol symbol;

		if (GELF_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx == SHN_UNDEF ||
		    !entry.st_size || !leads_to_code(binary, table, &entry, codes, &symbol) ||
		    !op_symbol_table_name(table, entry.st_name, name, sizeof(name)))
			continue;
		drop_suffix(name);
		symbol.name = op_arena_strdup(&ret->arena, name);
		if (!symbol.name || !op_array_push(&ret->all, symbol))
			return op_fail_memory(err);
	}
	OP_TRY(stream.result);
	mark_repeats(ret, first);
	return op_symbol_table_check(table, err);
}

int op_fold_symbols_read(struct op_binary *binary, const char *root, const op_fold_list *codes,
			 struct op_error *err, struct op_fold_symbols *ret)
{
	OP_AUTO(op_symbol_tables_deinit) struct op_symbol_tables tables;

	op_symbol_tables_init(&tables, binary, root);
	for (size_t i = 0; i < tables.len; i++)
		OP_TRY(read_table(binary, &tables.items[i], codes, err, ret));
	op_array_sort(&ret->all, compare_symbols);
	return 0;
}

size_t op_fold_symbols_find(const struct op_fold_symbols *symbols, const char *name)
{
	return OP_SEARCH(i, symbols->all.len, strcmp(symbols->all.items[i].name, name) < 0);
}
