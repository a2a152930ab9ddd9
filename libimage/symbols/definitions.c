// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/symbols/definitions.h"

#include "libimage/internal.h"
#include "libimage/symbols/symbols.h"
#include "libutil/text.h"

/* Is @suffix made only of numbers and of the words that compilers add to a copy's name? */
static bool is_clone_suffix(const char *suffix, bool *is_fragment)
{
	static const char *const words[] = { ".constprop", ".isra", ".lto_priv",   ".llvm",
					     ".__uniq",	   ".part", ".specialized" };

	*is_fragment = strstr(suffix, ".part.") != NULL;
	while (*suffix == '.') {
		size_t digits = strspn(suffix + 1, "0123456789");
		const char *rest = digits ? suffix + 1 + digits : NULL;

		for (size_t i = 0; !rest && i < OP_COUNT_OF(words); i++)
			rest = op_skip_prefix(suffix, words[i]);
		if (!rest)
			return false;
		suffix = rest;
	}
	return !*suffix;
}

static enum op_definition_kind kind_of(const struct op_elf *elf, const GElf_Sym *symbol)
{
	switch (GELF_ST_TYPE(symbol->st_info)) {
	case STT_FUNC:
		return elf->header.e_machine == EM_ARM && symbol->st_value & 1 ?
			       OP_DEFINES_THUMB_FUNCTION :
			       OP_DEFINES_FUNCTION;
	case STT_GNU_IFUNC:
		return OP_DEFINES_IFUNC;
	case STT_TLS:
		return OP_DEFINES_THREAD_LOCAL;
	default:
		return OP_DEFINES_VARIABLE;
	}
}

/*
 * The size of the stack check at the start of a Go function, or 0. The function starts over after
 * its stack has grown and after a preemption, so the check can run twice in one call. It is a
 * comparison with the limit at 16(%r14), and a jbe.
 */
static uint64_t go_stack_check_size(const struct op_elf *elf, struct op_definition function)
{
	uint8_t code[32] = { 0 };
	const size_t len = (size_t)OP_MIN(function.size, sizeof(code));
	uint64_t offset;

	if (elf->header.e_machine != EM_X86_64 || !op_elf_section_named(elf, ".go.buildinfo") ||
	    !op_elf_address_offset(elf, function.address, &offset) ||
	    op_elf_read(elf, offset, len, NULL, code) < 0)
		return 0;
	const uint8_t *near = memmem(code, len, "\x3b\x66\x10\x76", 4);
	const uint8_t *far = memmem(code, len, "\x3b\x66\x10\x0f\x86", 5);

	return near ? (uint64_t)(near - code) + 5 : far ? (uint64_t)(far - code) + 9 : 0;
}

static bool add_once(op_definitions *list, struct op_definition definition)
{
	for (size_t i = 0; i < list->len; i++) {
		if (list->items[i].address == definition.address &&
		    list->items[i].kind == definition.kind) {
			list->items[i].is_global |= definition.is_global;
			return true;
		}
	}
	return op_array_push(list, definition);
}

static int search_table(const struct op_binary *binary, struct op_symbol_table *table,
			const char *name, struct op_error *err, op_definitions *list)
{
	char text[OP_MAX_SYMBOL_NAME];
	struct op_elf_stream stream;

	op_elf_stream_init(&stream, table->elf, ELF_T_SYM, table->offset, table->count, err);
	for (GElf_Sym symbol; op_elf_stream_next(&stream, &symbol);) {
		const int type = GELF_ST_TYPE(symbol.st_info);
		bool is_fragment;

		if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS ||
		    (!op_symbol_is_function(&symbol) && type != STT_OBJECT && type != STT_TLS) ||
		    !op_symbol_table_name(table, symbol.st_name, text, sizeof(text)))
			continue;
		const char *suffix = op_skip_prefix(text, name);

		if (!suffix || !is_clone_suffix(suffix, &is_fragment))
			continue;
		struct op_definition found = {
			.kind = is_fragment ? OP_DEFINES_FRAGMENT : kind_of(table->elf, &symbol),
			.address = op_symbol_address(binary, table, &symbol),
			.size = symbol.st_size,
			.is_global = GELF_ST_BIND(symbol.st_info) != STB_LOCAL,
		};

		/* Calls from the same image skip the instructions that set up the TOC. */
		if (table->elf->header.e_machine == EM_PPC64 && type == STT_FUNC)
			found.address += (uint64_t)PPC64_LOCAL_ENTRY_OFFSET(symbol.st_other);
		if (type == STT_FUNC)
			found.address += go_stack_check_size(&binary->elf, found);
		if (!add_once(list, found))
			return op_fail_memory(err);
	}
	OP_TRY(stream.result);
	return op_symbol_table_check(table, err);
}

int op_binary_definitions(struct op_binary *binary, const char *name, struct op_error *err,
			  op_definitions *ret)
{
	OP_AUTO(op_symbol_tables_deinit) struct op_symbol_tables tables;

	op_symbol_tables_init(&tables, binary, "");
	for (size_t i = 0; i < tables.len; i++)
		OP_TRY(search_table(binary, &tables.items[i], name, err, ret));
	return 0;
}

uint64_t op_binary_entry(const struct op_binary *binary)
{
	return binary->elf.header.e_entry;
}

static bool read_string(const struct op_elf *elf, uint64_t offset, char ret[PATH_MAX])
{
	if (offset >= elf->size)
		return false;
	const size_t len = (size_t)OP_MIN(elf->size - offset, (uint64_t)PATH_MAX);

	return op_elf_read(elf, offset, len, NULL, ret) == 0 && memchr(ret, '\0', len) && *ret;
}

bool op_binary_loader(const struct op_binary *binary, char ret[PATH_MAX])
{
	const GElf_Phdr *segment = op_elf_segment_of_type(&binary->elf, PT_INTERP);

	return segment && read_string(&binary->elf, segment->p_offset, ret);
}

bool op_binary_soname(const struct op_binary *binary, char ret[PATH_MAX])
{
	const struct op_elf *elf = &binary->elf;
	const uint64_t name = op_elf_dynamic(elf, DT_SONAME);
	uint64_t offset;

	return name && op_elf_address_offset(elf, op_elf_dynamic(elf, DT_STRTAB) + name, &offset) &&
	       read_string(elf, offset, ret);
}
