// SPDX-License-Identifier: GPL-2.0-or-later
#include "libdebuginfo/fold_symbols.h"

#include "libdebuginfo/unit_map.h"
#include "libimage/symbols/jump.h"
#include "libimage/symbols/symbols.h"
#include "libutil/text.h"

/* This is room for a landing pad and a jump. */
enum { MAX_STUB_SIZE = 12 };
/* GCC may leave a stub out of its unit's ranges, but the stub still lies beside them. */
enum { MAX_STUB_DISTANCE = 4096 };

/* The reading of one table. */
struct reader {
	const struct op_binary *binary;
	struct op_symbol_table *table;
	const op_fold_list *codes;
	uint64_t lowest, highest; /* the starts of the outermost codes that DWARF may describe */
	/* These are set only if nothing but a compiler can have folded functions. */
	uint64_t statics_end; /* the number of the first symbol that was not static in its unit */
	op_unit_map units;
};

static void reader_deinit(struct reader *reader)
{
	op_array_deinit(&reader->units);
}

void op_fold_symbols_deinit(struct op_fold_symbols *symbols)
{
	op_array_deinit(&symbols->all);
	op_arena_deinit(&symbols->arena);
}

/* A compiler's copies and parts of a function have the function's own name in DWARF. */
static void drop_suffix(char *name)
{
	static const char *const suffixes[] = {
		".cold",     ".constprop", ".isra",	   ".llvm",
		".lto_priv", ".part",	   ".specialized", ".__uniq"
	};

	for (size_t i = 0; i < OP_COUNT_OF(suffixes); i++) {
		char *suffix = strstr(name, suffixes[i]);

		/* The two dots that Rust writes for "::" start no suffix. */
		if (suffix && suffix > name && suffix[-1] != '.')
			*suffix = '\0';
	}
}

bool op_is_linked_by_gold(const struct op_binary *binary)
{
	return op_elf_section_named(op_binary_elf(binary), ".note.gnu.gold-version") != NULL;
}

/*
 * GCC's link-time optimisation gives each source file a symbol in .debug_info, and *@by_lto is set
 * if there is one.
 *
 * A table lists each file's static symbols after that file's own symbol. GNU ld then adds a file
 * without a name, and after it the global symbols that it has made local. Returns the number of
 * that symbol, or 0 if the table is not known to be GNU ld's, or if BOLT may have folded since.
 */
static uint64_t survey_table(const struct op_binary *binary, const struct op_symbol_table *table,
			     bool *by_lto)
{
	const GElf_Shdr *dwarf = op_elf_section_named(table->elf, ".debug_info");
	const struct op_elf *elf = op_binary_elf(binary);
	struct op_elf_stream stream;
	uint64_t statics_end = 0;
	bool all_local = true;
	GElf_Sym entry;

	op_elf_stream_init(&stream, table->elf, ELF_T_SYM, table->offset, table->count, NULL);
	for (uint64_t number = 0;
	     !*by_lto && (dwarf || all_local) && op_elf_stream_next(&stream, &entry); number++) {
		all_local &= GELF_ST_BIND(entry.st_info) == STB_LOCAL;
		if (all_local && GELF_ST_TYPE(entry.st_info) == STT_FILE)
			statics_end = entry.st_name ? 0 : number;
		*by_lto = dwarf && GELF_ST_TYPE(entry.st_info) == STT_NOTYPE &&
			  entry.st_shndx == dwarf - table->elf->sections.items;
	}
	/*
	 * A dynamic file is sure to have symbols that were made local, _DYNAMIC for one. In any
	 * other, a last file without a name may be one from link-time optimisation.
	 */
	if (*by_lto || !op_elf_segment_of_type(elf, PT_DYNAMIC) || op_is_linked_by_gold(binary) ||
	    op_elf_section_named(elf, ".note.bolt_info"))
		return 0;
	return statics_end;
}

/* Might DWARF describe code within @distance bytes of @address? */
static bool may_be_described(const struct reader *reader, uint64_t address, uint64_t distance)
{
	return !reader->units.len || op_unit_map_near(&reader->units, address, distance);
}

/* Set `lowest` and `highest`. False if DWARF describes none of the codes. */
static bool bound_codes(struct reader *reader)
{
	bool any = false;

	for (size_t i = 0; i < reader->codes->len; i++) {
		if (!may_be_described(reader, reader->codes->items[i].start, 0))
			continue;
		reader->highest = reader->codes->items[i].start;
		reader->lowest = any ? reader->lowest : reader->highest;
		any = true;
	}
	return any;
}

/* Does @entry cover one of the codes, or jump to one? If so, fill in where it is and leads. */
static bool leads_to_code(const struct reader *reader, const GElf_Sym *entry,
			  struct op_fold_symbol *ret)
{
	const op_fold_list *codes = reader->codes;
	const uint64_t address = op_symbol_address(reader->binary, reader->table, entry);
	const bool may_be_stub = entry->st_size <= MAX_STUB_SIZE &&
				 may_be_described(reader, address, MAX_STUB_DISTANCE);

	if (!may_be_stub && (address < reader->lowest || address > reader->highest))
		return false;
	const uint64_t target =
		may_be_stub ? op_jump_target(op_binary_elf(reader->binary), address) : 0;
	const struct op_fold *code = target && target != address ? op_fold_at(codes, target) : NULL;

	*ret = (struct op_fold_symbol){ .address = address, .only_jumps = code != NULL };
	code = code ?: op_fold_at(codes, address);
	if (!code || (!ret->only_jumps && code->size != entry->st_size) ||
	    !may_be_described(reader, code->start, 0))
		return false;
	ret->code = (size_t)(code - codes->items);
	return true;
}

/* @symbol is number @number of the table, where its whole name is @name. */
static bool may_be_folded(const struct reader *reader, const struct op_fold_symbol *symbol,
			  uint64_t number, const char *name)
{
	/* C++ has other rules for addresses, and several units may hold one function. */
	if (!reader->statics_end || op_skip_prefix(name, "_Z"))
		return true;
	if (symbol->only_jumps)
		return !op_unit_map_separates(&reader->units, symbol->address,
					      reader->codes->items[symbol->code].start);
	return number < reader->statics_end;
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

static int read_table(const struct reader *reader, struct op_error *err,
		      struct op_fold_symbols *ret)
{
	struct op_symbol_table *table = reader->table;
	const size_t first = ret->all.len;
	char name[OP_MAX_SYMBOL_NAME];
	struct op_elf_stream stream;
	GElf_Sym entry;

	op_elf_stream_init(&stream, table->elf, ELF_T_SYM, table->offset, table->count, err);
	for (uint64_t number = 0; op_elf_stream_next(&stream, &entry); number++) {
		struct op_fold_symbol symbol;

		if (GELF_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx == SHN_UNDEF ||
		    !entry.st_size || !leads_to_code(reader, &entry, &symbol) ||
		    !op_symbol_table_name(table, entry.st_name, name, sizeof(name)))
			continue;
		/* GCC adds this second name for calls that must not be interposed. */
		if (strstr(name, ".localalias"))
			continue;
		symbol.may_be_folded = may_be_folded(reader, &symbol, number, name);
		drop_suffix(name);
		symbol.name = op_arena_strdup(&ret->arena, name);
		if (!symbol.name || !op_array_push(&ret->all, symbol))
			return op_fail_memory(err);
	}
	OP_TRY(stream.result);
	mark_repeats(ret, first);
	return op_symbol_table_check(table, err);
}

int op_fold_symbols_read(struct op_binary *binary, const char *root, int dwarf_fd,
			 const op_fold_list *codes, struct op_error *err,
			 struct op_fold_symbols *ret)
{
	OP_AUTO(op_symbol_tables_deinit) struct op_symbol_tables tables;

	op_symbol_tables_init(&tables, binary, root);
	for (size_t i = 0; i < tables.len; i++) {
		OP_AUTO(reader_deinit)
		struct reader reader = { .binary = binary,
					 .table = &tables.items[i],
					 .codes = codes };

		reader.statics_end = survey_table(binary, reader.table, &ret->by_lto);
		if (reader.statics_end)
			op_unit_map_read(dwarf_fd, &reader.units);
		if (bound_codes(&reader))
			OP_TRY(read_table(&reader, err, ret));
	}
	op_array_sort(&ret->all, compare_symbols);
	return 0;
}

size_t op_fold_symbols_find(const struct op_fold_symbols *symbols, const char *name)
{
	return OP_SEARCH(i, symbols->all.len, strcmp(symbols->all.items[i].name, name) < 0);
}
