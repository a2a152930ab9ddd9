// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/unwind/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>

#include "libcollect/unwind/debug_frame.h"
#include "libutil/cleanup.h"
#include "libutil/dict.h"
#include "libutil/intmap.h"
#include "libutil/text.h"

enum {
	MOST_CACHED = 1 << 16,
	MOST_STEPS = 32,
	MOST_STUB_SECTIONS = 6,
	EH_FRAME_MAX_BYTES = 256 << 20,
	/* The dynamic loader's entry has no information, and is no longer than this. */
	ENTRY_BYTES = 64,
};

struct stubs {
	uint64_t start, size;
	bool lazy; /* the section is .plt itself */
};

struct op_unwind_table {
	Elf *elf;
	Dwarf_CFI *cfi; /* .eh_frame */
	Elf_Scn *debug_frame;
	Dwarf *debug; /* holds only that section */
	uint16_t machine;
	bool is_vdso, is_go;
	uint64_t entry;
	struct stubs stubs[MOST_STUB_SECTIONS];
	size_t stub_count;
	struct op_intmap by_address; /* to keys of `rules` */
	struct op_dict rules, expressions; /* sets: a few hundred rules serve a whole program */
};

/* False if the table is too large to read. */
static bool survey_sections(struct op_unwind_table *table)
{
	size_t names;
	GElf_Shdr header;

	if (elf_getshdrstrndx(table->elf, &names) < 0)
		return true;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(table->elf, section));) {
		const char *name = gelf_getshdr(section, &header) ?
					   elf_strptr(table->elf, names, header.sh_name) :
					   NULL;

		if (!name)
			continue;
		if (op_skip_prefix(name, ".eh_frame") && header.sh_size > EH_FRAME_MAX_BYTES)
			return false;
		if (!strcmp(name, ".debug_frame"))
			table->debug_frame = section;
		table->is_go |= !strcmp(name, ".go.buildinfo");
		if ((op_skip_prefix(name, ".plt") || !strcmp(name, ".iplt")) &&
		    table->stub_count < MOST_STUB_SECTIONS)
			table->stubs[table->stub_count++] =
				(struct stubs){ header.sh_addr, header.sh_size,
						!strcmp(name, ".plt") };
	}
	return true;
}

struct op_unwind_table *op_unwind_table_create(int fd, const void *memory, size_t len)
{
	struct op_unwind_table *table = calloc(1, sizeof(*table));
	GElf_Ehdr header;

	if (!table)
		return NULL;
	elf_version(EV_CURRENT);
	/* Read, not mapped: its owner may truncate it. */
	table->elf = memory ? elf_memory((char *)memory, len) : elf_begin(fd, ELF_C_READ, NULL);
	table->is_vdso = memory != NULL;
	if (!table->elf)
		return table;
	if (gelf_getehdr(table->elf, &header) && survey_sections(table)) {
		table->machine = header.e_machine;
		table->entry = header.e_entry;
		table->cfi = dwarf_getcfi_elf(table->elf);
		/* step_out_of_go() knows Go's frame records only as x86-64 has them. */
		if (table->debug_frame && !memory && (!table->is_go || table->machine == EM_X86_64))
			table->debug = op_debug_frame_open(table->elf, table->debug_frame);
	}
	elf_cntl(table->elf, ELF_C_FDDONE);
	return table;
}

static void forget_rules(struct op_unwind_table *table)
{
	op_intmap_deinit(&table->by_address);
	op_dict_deinit(&table->rules);
	op_dict_deinit(&table->expressions);
}

void op_unwind_table_destroy(struct op_unwind_table *table)
{
	if (!table)
		return;
	forget_rules(table);
	dwarf_cfi_end(table->cfi);
	dwarf_end(table->debug);
	elf_end(table->elf);
	free(table);
}

static bool fits_offset(uint64_t number)
{
	return (int64_t)number >= INT32_MIN && (int64_t)number <= INT32_MAX;
}

static bool keep_expression(struct op_unwind_table *table, const Dwarf_Op *ops, size_t count,
			    struct op_recipe *recipe)
{
	struct op_dwarf_step steps[MOST_STEPS];

	if (count > MOST_STEPS)
		return false;
	for (size_t i = 0; i < count; i++)
		steps[i] = (struct op_dwarf_step){ ops[i].atom, ops[i].number, ops[i].number2 };
	const void *kept = op_dict_add(&table->expressions, steps, count * sizeof(*steps), NULL);

	if (!kept)
		return false;
	recipe->steps = (const void *)op_dict_entry_of(kept)->key;
	recipe->step_count = (uint8_t)count;
	return true;
}

static bool compile_cfa(struct op_unwind_table *table, const struct op_abi *abi, Dwarf_Frame *frame,
			struct op_recipe *recipe)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) != 0 || !count)
		return false;
	if (count == 1 && ops->atom == DW_OP_bregx && ops->number < abi->register_count &&
	    fits_offset(ops->number2)) {
		recipe->kind = OP_RECIPE_REGISTER;
		recipe->source = (uint8_t)ops->number;
		recipe->offset = (int32_t)ops->number2;
		return true;
	}
	recipe->kind = OP_RECIPE_COMPUTED;
	return keep_expression(table, ops, count, recipe);
}

/* Returns 1, 0 for a register that is undefined, or -1. libdw gives every rule as an expression. */
static int compile_register(struct op_unwind_table *table, const struct op_abi *abi,
			    Dwarf_Frame *frame, int number, struct op_recipe *recipe)
{
	Dwarf_Op room[3];
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
		return -1;
	if (!count)
		return ops == NULL;
	if (ops[0].atom == DW_OP_call_frame_cfa &&
	    (count == 1 ||
	     (count == 2 && ops[1].atom == DW_OP_plus_uconst && fits_offset(ops[1].number)))) {
		recipe->kind = OP_RECIPE_SAVED;
		recipe->offset = count == 2 ? (int32_t)ops[1].number : 0;
		return 1;
	}
	if (count == 1 && ops[0].atom == DW_OP_regx) {
		recipe->kind = OP_RECIPE_REGISTER;
		recipe->source = (uint8_t)ops[0].number;
		return ops[0].number < abi->register_count ? 1 : -1;
	}
	const bool is_value = ops[count - 1].atom == DW_OP_stack_value;

	recipe->kind = is_value ? OP_RECIPE_COMPUTED : OP_RECIPE_SAVED_AT;
	return keep_expression(table, ops, count - is_value, recipe) ? 1 : -1;
}

static enum op_rule_kind compile_frame(struct op_unwind_table *table, const struct op_abi *abi,
				       Dwarf_Frame *frame, struct op_unwind_rule *rule)
{
	bool is_signal;
	int column = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	int defined = column < 0 ?
			      -1 :
			      compile_register(table, abi, frame, column, &rule->return_address);

	if (defined == 0)
		return OP_RULE_OUTERMOST;
	if (defined < 0 || !compile_cfa(table, abi, frame, &rule->cfa))
		return OP_RULE_NONE;
	if (rule->return_address.kind == OP_RECIPE_SAME) {
		if (column >= abi->register_count)
			return OP_RULE_NONE;
		rule->return_address.kind = OP_RECIPE_REGISTER;
		rule->return_address.source = (uint8_t)column;
	}
	/* An undefined register is left as it is: no caller's rule can depend on one. */
	for (uint8_t number = 0; number < abi->register_count; number++) {
		struct op_recipe *recipe = &rule->registers[rule->count];

		if (compile_register(table, abi, frame, number, recipe) < 0)
			return OP_RULE_NONE;
		/* The stack pointer is the CFA, unless it was saved, as for a signal or longjmp. */
		if (number == abi->stack_pointer && recipe->kind == OP_RECIPE_COMPUTED)
			memset(recipe, 0, sizeof(*recipe));
		if (recipe->kind != OP_RECIPE_SAME) {
			recipe->target = number;
			rule->count++;
		}
	}
	return is_signal ? OP_RULE_SIGNAL_FRAME : OP_RULE_FRAME;
}

/* On x86, only the first instruction of a lazy stub is sure to have pushed nothing. */
static bool is_frameless_stub(const struct op_unwind_table *table, uint64_t address)
{
	enum { STUB_BYTES = 16, FIRST_STUB_ARM64 = 32 };

	for (size_t i = 0; i < table->stub_count; i++) {
		const uint64_t offset = address - table->stubs[i].start;

		if (offset >= table->stubs[i].size)
			continue;
		if (!table->stubs[i].lazy)
			return true;
		return table->machine == EM_AARCH64 ?
			       offset >= FIRST_STUB_ARM64 :
			       offset >= STUB_BYTES && offset % STUB_BYTES == 0;
	}
	return false;
}

static enum op_rule_kind compile(struct op_unwind_table *table, const struct op_abi *abi,
				 uint64_t address, struct op_unwind_rule *rule)
{
	OP_AUTO_FREE Dwarf_Frame *frame = NULL;

	if (table->machine != abi->machine)
		return OP_RULE_NONE;
	if (table->cfi && dwarf_cfi_addrframe(table->cfi, address, &frame) == 0)
		return compile_frame(table, abi, frame, rule);
	if (table->debug && dwarf_cfi_addrframe(dwarf_getcfi(table->debug), address, &frame) == 0) {
		const enum op_rule_kind kind = compile_frame(table, abi, frame, rule);

		return table->is_go && kind == OP_RULE_FRAME ? OP_RULE_GO_FRAME : kind;
	}
	if (table->is_vdso)
		return OP_RULE_VDSO;
	if (is_frameless_stub(table, address))
		return OP_RULE_STUB;
	return table->entry && address - table->entry < ENTRY_BYTES ? OP_RULE_OUTERMOST :
								      OP_RULE_NONE;
}

const struct op_unwind_rule *op_unwind_table_find(struct op_unwind_table *table,
						  const struct op_abi *abi, uint64_t address)
{
	static const struct op_unwind_rule none = { .kind = OP_RULE_NONE };
	const struct op_unwind_rule *known = op_intmap_get(&table->by_address, address);
	struct op_unwind_rule rule;

	if (known)
		return known;
	if (table->by_address.len == MOST_CACHED)
		forget_rules(table);

	/* It is hashed with its padding. */
	memset(&rule, 0, sizeof(rule));
	rule.kind = compile(table, abi, address, &rule);
	const size_t len =
		offsetof(struct op_unwind_rule, registers) + rule.count * sizeof(*rule.registers);
	const void *kept = op_dict_add(&table->rules, &rule, len, NULL);

	if (!kept)
		return &none;
	known = (const void *)op_dict_entry_of(kept)->key;
	op_intmap_put(&table->by_address, address, (void *)known);
	return known;
}
