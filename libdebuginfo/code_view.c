// SPDX-License-Identifier: GPL-2.0-or-later
#include "libdebuginfo/code_view.h"

#include "libimage/elf/unwind_index.h"
#include "libimage/symbols/alias.h"
#include "libimage/symbols/symbols.h"

enum {
	MAX_NAME_BYTES = 512 << 20,
	MAX_NESTED_SYMBOLS = 16,
	MAX_UNNAMED_FUNCTION = 64 << 10,
	BYTES_AFTER_SAMPLE = 64,
};

/* Lookups walk backwards, so the best of the marks at one address comes last. */
static int compare_marks(const void *left, const void *right)
{
	const struct op_code_mark *a = left, *b = right;

	if (a->address != b->address)
		return OP_COMPARE(a->address, b->address);
	if (a->rank != b->rank)
		return OP_COMPARE(a->rank, b->rank);
	if (a->size != b->size)
		return OP_COMPARE(b->size, a->size);
	const int order = op_compare_aliases(op_elf_alias(a->name ?: "", a->binding),
					     op_elf_alias(b->name ?: "", b->binding));

	return order ?: OP_COMPARE(b->index, a->index);
}

void op_code_marks_sort(op_code_marks *marks)
{
	op_array_sort(marks, compare_marks);
}

static size_t count_up_to(const op_code_marks *marks, uint64_t address)
{
	return OP_SEARCH(i, marks->len, marks->items[i].address <= address);
}

const struct op_code_mark *op_code_mark_before(const op_code_marks *marks, uint64_t address)
{
	size_t count = count_up_to(marks, address);

	return count ? &marks->items[count - 1] : NULL;
}

uint64_t op_code_mark_after(const op_code_marks *marks, uint64_t address)
{
	size_t count = count_up_to(marks, address);

	return count < marks->len ? marks->items[count].address : UINT64_MAX;
}

static bool is_mapping_symbol(const struct op_elf *elf, const char *name)
{
	return (elf->header.e_machine == EM_ARM || elf->header.e_machine == EM_AARCH64 ||
		elf->header.e_machine == EM_RISCV) &&
	       name[0] == '$' && name[1] && strchr("atdx", name[1]);
}

/*
 * Does @symbol have an address that samples can refer to? In an object file every section starts at
 * 0, so only the symbols of .text are used.
 */
static bool has_address(const struct op_elf *elf, const GElf_Sym *symbol)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE ||
	    type == STT_SECTION || type == STT_FILE || type == STT_TLS)
		return false;
	if (symbol->st_shndx >= elf->sections.len)
		return !elf->sections.len;
	const GElf_Shdr *section = &elf->sections.items[symbol->st_shndx];

	return elf->header.e_type == ET_REL ? !strcmp(op_elf_section_name(elf, section), ".text") :
					      section->sh_flags & SHF_ALLOC;
}

/* Could op_binary_name_keys() give this symbol as the name of a function? */
static bool names_code(const struct op_elf *elf, const GElf_Sym *symbol, const char *name)
{
	if (op_symbol_is_function(symbol))
		return true;
	if (symbol->st_info == GELF_ST_INFO(STB_LOCAL, STT_NOTYPE) && strchr("$.", name[0]))
		return false;
	return GELF_ST_TYPE(symbol->st_info) != STT_OBJECT &&
	       symbol->st_shndx < elf->sections.len &&
	       elf->sections.items[symbol->st_shndx].sh_flags & SHF_EXECINSTR;
}

/* As in reports, a symbol with a size beats a bare label. PLT stubs, at rank 0, lose to all. */
static int symbol_rank(const struct op_elf *elf, const GElf_Sym *symbol, const char *name)
{
	return 1 + (symbol->st_size ? 2 : 0) + names_code(elf, symbol, name);
}

static bool push_named(struct op_code_view *view, op_code_marks *marks, struct op_code_mark mark,
		       const char *name)
{
	/* Many symbols can share one long name, so the copies can be far larger than the file. */
	if (view->arena.total > MAX_NAME_BYTES)
		return false;
	mark.name = op_arena_strdup(&view->arena, name);
	return mark.name && op_array_push(marks, mark);
}

static int read_symbols(struct op_code_view *view, struct op_symbol_table *table,
			struct op_error *err)
{
	struct op_elf_stream stream;
	char name[OP_MAX_SYMBOL_NAME];

	op_elf_stream_init(&stream, table->elf, ELF_T_SYM, table->offset, table->count, err);
	for (GElf_Sym symbol; op_elf_stream_next(&stream, &symbol);) {
		if (!has_address(table->elf, &symbol) ||
		    !op_symbol_table_name(table, symbol.st_name, name, sizeof(name)))
			continue;
		struct op_code_mark mark = {
			.address = op_symbol_address(view->binary, table, &symbol),
			.size = symbol.st_size,
			.rank = symbol_rank(table->elf, &symbol, name),
			.index = (uint32_t)view->symbols.len,
			.binding = GELF_ST_BIND(symbol.st_info),
		};
		bool mapping = is_mapping_symbol(table->elf, name);

		if (mapping ? name[1] == 't' : mark.address + 1 == symbol.st_value)
			mark.mode = OP_MODE_THUMB;
		else if (mapping && name[1] == 'd')
			mark.mode = OP_MODE_DATA;
		mark.rank -= mark.mode == OP_MODE_DATA;
		if (mapping ? !op_array_push(&view->modes, mark) :
			      !push_named(view, &view->symbols, mark, name))
			return op_fail_memory(err);
	}
	OP_TRY(stream.result);
	return op_symbol_table_check(table, err);
}

/*
 * Extend each symbol that has no size to the next symbol. With @exports_only it gets one byte
 * instead, since stripped functions may lie between the two.
 */
static void size_labels(struct op_code_view *view, bool exports_only)
{
	for (size_t i = 0; i < view->symbols.len; i++) {
		struct op_code_mark *mark = &view->symbols.items[i];
		struct op_code_section section;

		if (mark->size)
			continue;
		mark->size = 1;
		if (!exports_only && op_code_view_section(view, mark->address, &section))
			mark->size = OP_MIN(op_code_mark_after(&view->symbols, mark->address),
					    section.end) -
				     mark->address;
	}
}

static const char *relocation_name(struct op_symbol_table *table, uint64_t index,
				   char name[OP_MAX_SYMBOL_NAME])
{
	const struct op_elf *elf = table->elf;
	struct op_elf_stream stream;
	GElf_Sym symbol;

	if (!index || index >= table->count)
		return NULL;
	op_elf_stream_init(&stream, elf, ELF_T_SYM,
			   table->offset + index * op_elf_entry_size(elf, ELF_T_SYM), 1, NULL);
	if (!op_elf_stream_next(&stream, &symbol))
		return NULL;
	if (GELF_ST_TYPE(symbol.st_info) == STT_SECTION && symbol.st_shndx < elf->sections.len)
		return op_elf_section_name(elf, &elf->sections.items[symbol.st_shndx]);
	return op_symbol_table_name(table, symbol.st_name, name, OP_MAX_SYMBOL_NAME) ? name : NULL;
}

static int read_relocations(struct op_code_view *view, struct op_error *err)
{
	const struct op_elf *elf = op_binary_elf(view->binary);
	const GElf_Shdr *section =
		op_elf_section_named(elf, ".rela.text") ?: op_elf_section_named(elf, ".rel.text");
	struct op_symbol_table table;
	struct op_elf_stream stream;
	char text[OP_MAX_SYMBOL_NAME];

	if (elf->header.e_type != ET_REL || !op_elf_has_bytes(elf, section) ||
	    !op_symbol_table_init(&table, elf, op_elf_section_of_type(elf, SHT_SYMTAB)))
		return 0;
	Elf_Type type = section->sh_type == SHT_RELA ? ELF_T_RELA : ELF_T_REL;

	op_elf_stream_init(&stream, elf, type, section->sh_offset,
			   section->sh_size / op_elf_entry_size(elf, type), err);
	for (GElf_Rela entry; op_elf_stream_next(&stream, &entry);) {
		const char *name = relocation_name(&table, GELF_R_SYM(entry.r_info), text);
		struct op_code_mark mark = { .address = entry.r_offset };

		if (name && !push_named(view, &view->relocations, mark, name))
			return op_fail_memory(err);
	}
	return stream.result;
}

static bool read_unwind_starts(struct op_code_view *view)
{
	const struct op_unwind_index index = op_unwind_index_of(op_binary_elf(view->binary));

	for (uint64_t i = 0; i < index.count; i++) {
		struct op_code_mark mark = { .address = op_unwind_index_start(&index, i) };

		if (!op_array_push(&view->unwind_starts, mark))
			return false;
	}
	return true;
}

int op_code_view_init(struct op_code_view *view, struct op_binary *binary, const char *root,
		      struct op_error *err)
{
	OP_AUTO(op_symbol_tables_deinit) struct op_symbol_tables tables;

	view->binary = binary;
	op_symbol_tables_init(&tables, binary, root);
	for (size_t i = 0; i < tables.len; i++)
		OP_TRY(read_symbols(view, &tables.items[i], err));
	OP_TRY(read_relocations(view, err));
	if (tables.exports_only && !read_unwind_starts(view))
		return op_fail_memory(err);
	op_code_marks_sort(&view->symbols);
	op_code_marks_sort(&view->modes);
	op_code_marks_sort(&view->relocations);
	op_code_marks_sort(&view->unwind_starts);
	size_labels(view, tables.exports_only);
	return 0;
}

void op_code_view_deinit(struct op_code_view *view)
{
	op_array_deinit(&view->symbols);
	op_array_deinit(&view->modes);
	op_array_deinit(&view->relocations);
	op_array_deinit(&view->unwind_starts);
	op_arena_deinit(&view->arena);
}

const struct op_code_mark *op_code_view_symbol(const struct op_code_view *view, uint64_t address)
{
	size_t count = count_up_to(&view->symbols, address);

	for (size_t back = 1; back <= OP_MIN(count, (size_t)MAX_NESTED_SYMBOLS); back++) {
		const struct op_code_mark *mark = &view->symbols.items[count - back];

		if (address - mark->address < mark->size)
			return mark;
	}
	return NULL;
}

enum op_code_mode op_code_view_mode(const struct op_code_view *view, uint64_t address)
{
	const GElf_Ehdr *header = &op_binary_elf(view->binary)->header;
	const struct op_code_mark *mark = op_code_mark_before(&view->modes, address);
	const struct op_code_mark *function = op_code_view_symbol(view, address);

	/*
	 * A function from an object file without mapping symbols must not be taken for data because
	 * the object linked before it ended with data.
	 */
	if (mark && (!function || mark->address >= function->address || mark->mode != OP_MODE_DATA))
		return mark->mode;
	if (function)
		return function->mode;
	return header->e_machine == EM_ARM && header->e_entry & 1 ? OP_MODE_THUMB : OP_MODE_CODE;
}

static bool section_holds(const struct op_elf *elf, const struct op_code_section *section,
			  uint64_t address)
{
	return address >= section->start && address < section->end &&
	       op_elf_holds(elf, section->offset, section->end - section->start);
}

bool op_code_view_section(const struct op_code_view *view, uint64_t address,
			  struct op_code_section *ret)
{
	const struct op_elf *elf = op_binary_elf(view->binary);
	const struct op_image *image = op_binary_image(view->binary);
	bool relocatable = elf->header.e_type == ET_REL;

	for (size_t i = 0; i < elf->sections.len; i++) {
		const GElf_Shdr *section = &elf->sections.items[i];
		uint64_t start = relocatable ? 0 : section->sh_addr;

		*ret = (struct op_code_section){ op_elf_section_name(elf, section), start,
						 start + section->sh_size, section->sh_offset,
						 section->sh_flags & SHF_EXECINSTR };
		if (section->sh_flags & SHF_ALLOC && section->sh_type != SHT_NOBITS &&
		    section_holds(elf, ret, address) &&
		    (!relocatable || !strcmp(ret->name, ".text")))
			return true;
	}
	for (size_t i = 0; !elf->sections.len && i < image->segment_count; i++) {
		const struct op_segment *segment = &image->segments[i];

		*ret = (struct op_code_section){ "", segment->address,
						 segment->address + segment->size, segment->offset,
						 true };
		if (section_holds(elf, ret, address))
			return true;
	}
	return false;
}

void op_code_view_surroundings(const struct op_code_view *view,
			       const struct op_code_section *section, uint64_t address,
			       uint64_t *start, uint64_t *end)
{
	const struct op_code_mark *first = op_code_mark_before(&view->unwind_starts, address);
	uint64_t limit = OP_MIN(section->end, op_code_mark_after(&view->symbols, address));

	limit = OP_MIN(limit, op_code_mark_after(&view->unwind_starts, address));
	if (first && first->address >= section->start &&
	    limit - first->address <= MAX_UNNAMED_FUNCTION &&
	    !op_code_view_symbol(view, first->address)) {
		*start = first->address;
		*end = limit;
	} else {
		*start = address;
		*end = address + OP_MIN(limit - address, (uint64_t)BYTES_AFTER_SAMPLE);
	}
}

int op_code_view_read(const struct op_code_view *view, uint64_t offset, size_t len,
		      struct op_error *err, void *ret)
{
	return op_elf_read(op_binary_elf(view->binary), offset, len, err, ret);
}
