// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/unwind/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <sys/stat.h>

#include "libcollect/unwind/debug_frame.h"
#include "libcollect/unwind/eh_frame.h"
#include "libcollect/unwind/large_eh_frame.h"
#include "libutil/cleanup.h"
#include "libutil/dict.h"
#include "libutil/intmap.h"
#include "libutil/text.h"

enum {
	MAX_CACHED_ADDRESSES = 1 << 16,
	MAX_OPERATIONS = 32,
	MAX_STUB_SECTIONS = 6,
	EH_FRAME_MAX_BYTES = 256 << 20,
	/* The dynamic loader's entry code has no rules, and is no longer than this. */
	ENTRY_BYTES = 64,
};

struct stub_section {
	uint64_t start, size;
	bool binds_lazily; /* the section is .plt, whose stubs may push words for the loader */
};

struct op_cfi {
	Elf *elf;
	Elf *whole_file; /* a second handle, for a file whose .eh_frame has no section header */
	Dwarf_CFI *eh_frame;
	struct op_large_eh_frame *large_eh_frame; /* takes the place of `eh_frame` */
	Elf *debug_file; /* the handle of a separate debug file */
	Elf_Scn *eh_frame_section, *debug_frame;
	Dwarf *debug; /* libdw's handle, which sees only .debug_frame */
	const struct op_arch *arch; /* NULL if the file is of no known architecture */
	bool is_vdso, is_go;
	uint64_t entry;
	uint64_t eh_frame_bytes; /* with its index */
	struct stub_section stubs[MAX_STUB_SECTIONS];
	size_t stub_count;
	struct op_intmap by_address; /* maps an address to its rule, which `rules` owns */
	/* Equal rules are stored once, since a few hundred serve a whole program. */
	struct op_dict rules, expressions;
};

/* Notes the sections that unwinding uses. Returns false if .eh_frame is too large to read. */
static bool find_sections(struct op_cfi *table)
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
		if (op_skip_prefix(name, ".eh_frame"))
			table->eh_frame_bytes += header.sh_size;
		if (!strcmp(name, ".debug_frame"))
			table->debug_frame = section;
		if (!strcmp(name, ".eh_frame"))
			table->eh_frame_section = section;
		table->is_go |= !strcmp(name, ".go.buildinfo");
		if ((op_skip_prefix(name, ".plt") || !strcmp(name, ".iplt")) &&
		    table->stub_count < MAX_STUB_SECTIONS)
			table->stubs[table->stub_count++] =
				(struct stub_section){ header.sh_addr, header.sh_size,
						       !strcmp(name, ".plt") };
	}
	return true;
}

static bool has_eh_frame_segment(Elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type == PT_GNU_EH_FRAME)
			return true;
	}
	return false;
}

/*
 * To find .eh_frame by the program headers, libdw reads the whole file into memory, so the limit on
 * size applies to the file. libelf then leaks any section that the handle had read before, so a new
 * handle is used, which reads the whole file first.
 */
static Dwarf_CFI *open_eh_frame_segment(struct op_cfi *table, int fd)
{
	struct stat status;

	if (!has_eh_frame_segment(table->elf) || fstat(fd, &status) < 0 ||
	    status.st_size > EH_FRAME_MAX_BYTES)
		return NULL;
	table->whole_file = elf_begin(fd, ELF_C_READ, NULL);
	if (!table->whole_file || elf_cntl(table->whole_file, ELF_C_FDREAD) != 0)
		return NULL;
	return dwarf_getcfi_elf(table->whole_file);
}

static Dwarf_CFI *open_eh_frame(struct op_cfi *table, int fd)
{
	if (table->eh_frame_section && !table->is_vdso)
		op_eh_frame_join_parts(table->elf, table->eh_frame_section);
	return table->is_vdso || table->eh_frame_section ? dwarf_getcfi_elf(table->elf) :
							   open_eh_frame_segment(table, fd);
}

struct op_cfi *op_cfi_create(int fd, const void *memory, size_t len)
{
	struct op_cfi *table = calloc(1, sizeof(*table));
	GElf_Ehdr header;

	if (!table)
		return NULL;
	elf_version(EV_CURRENT);
	/* The file is read rather than mapped, because its owner may truncate it. */
	table->elf = memory ? elf_memory((char *)memory, len) : elf_begin(fd, ELF_C_READ, NULL);
	table->is_vdso = memory != NULL;
	if (!table->elf)
		return table;
	if (gelf_getehdr(table->elf, &header) && find_sections(table)) {
		table->arch = op_arch_of_elf_machine(header.e_machine);
		table->entry = header.e_entry;
		table->large_eh_frame = memory ? NULL : op_large_eh_frame_open(fd);
		if (!table->large_eh_frame)
			table->eh_frame = open_eh_frame(table, fd);
		/* Go's .debug_frame knows nothing of its runtime's changes of stack. */
		if (table->debug_frame && !memory && table->arch && !table->is_go)
			table->debug = op_debug_frame_open(table->elf, table->debug_frame);
	}
	elf_cntl(table->elf, ELF_C_FDDONE);
	return table;
}

size_t op_cfi_bytes(int fd)
{
	/* .debug_frame has no index, so libdw keeps a record of every function in it. */
	enum { DEBUG_FRAME_EXPANSION = 4, HANDLE_BYTES = 32 << 10 };
	struct op_cfi table = { 0 };
	struct stat status;
	GElf_Shdr header;
	uint64_t bytes = HANDLE_BYTES;

	elf_version(EV_CURRENT);
	table.elf = elf_begin(fd, ELF_C_READ, NULL);
	if (table.elf && find_sections(&table)) {
		bytes += table.eh_frame_bytes;
		if (table.debug_frame && gelf_getshdr(table.debug_frame, &header))
			bytes += DEBUG_FRAME_EXPANSION * OP_MIN(header.sh_size, EH_FRAME_MAX_BYTES);
		if (!table.eh_frame_section && has_eh_frame_segment(table.elf) &&
		    fstat(fd, &status) == 0 && status.st_size <= EH_FRAME_MAX_BYTES)
			bytes += (uint64_t)status.st_size;
	}
	elf_end(table.elf);
	return (size_t)OP_MIN(bytes, INT32_MAX);
}

static void forget_rules(struct op_cfi *table)
{
	op_intmap_deinit(&table->by_address);
	op_dict_deinit(&table->rules);
	op_dict_deinit(&table->expressions);
}

void op_cfi_add_debug_file(struct op_cfi *table, int fd)
{
	if (table->debug || table->debug_file || table->is_go || !table->arch)
		return;
	table->debug_file = elf_begin(fd, ELF_C_READ, NULL);
	if (!table->debug_file)
		return;
	Elf_Scn *section = op_debug_frame_find(table->debug_file);

	if (section)
		table->debug = op_debug_frame_open(table->debug_file, section);
	elf_cntl(table->debug_file, ELF_C_FDDONE);
	forget_rules(table);
}

void op_cfi_destroy(struct op_cfi *table)
{
	if (!table)
		return;
	forget_rules(table);
	dwarf_cfi_end(table->eh_frame);
	op_large_eh_frame_close(table->large_eh_frame);
	dwarf_end(table->debug);
	elf_end(table->debug_file);
	elf_end(table->whole_file);
	elf_end(table->elf);
	free(table);
}

static bool fits_offset(uint64_t number)
{
	return (int64_t)number >= INT32_MIN && (int64_t)number <= INT32_MAX;
}

static bool intern_expression(struct op_cfi *table, const Dwarf_Op *ops, size_t count,
			      struct op_value_rule *value)
{
	struct op_dwarf_operation operations[MAX_OPERATIONS];

	if (count > MAX_OPERATIONS)
		return false;
	for (size_t i = 0; i < count; i++)
		operations[i] =
			(struct op_dwarf_operation){ ops[i].atom, ops[i].number, ops[i].number2 };
	const void *kept =
		op_dict_add(&table->expressions, operations, count * sizeof(*operations), NULL);

	if (!kept)
		return false;
	value->operations = (const void *)op_dict_entry_of(kept)->key;
	value->operation_count = (uint8_t)count;
	return true;
}

static bool compile_cfa(struct op_cfi *table, const struct op_arch *arch, Dwarf_Frame *frame,
			struct op_value_rule *value)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) != 0 || !count)
		return false;
	if (count == 1 && ops->atom == DW_OP_bregx && ops->number < arch->register_count &&
	    fits_offset(ops->number2)) {
		value->kind = OP_VALUE_REGISTER;
		value->source = (uint8_t)ops->number;
		value->offset = (int32_t)ops->number2;
		return true;
	}
	value->kind = OP_VALUE_COMPUTED;
	return intern_expression(table, ops, count, value);
}

/*
 * libdw gives every register's rule as an expression, so the common forms are recognised here.
 * Returns 1 on success, 0 if the register is undefined in the caller, and -1 on failure.
 */
static int compile_register(struct op_cfi *table, const struct op_arch *arch, Dwarf_Frame *frame,
			    int number, struct op_value_rule *value)
{
	Dwarf_Op scratch[3];
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, scratch, &ops, &count) != 0)
		return -1;
	if (!count)
		return ops == NULL;
	if (ops[0].atom == DW_OP_call_frame_cfa &&
	    (count == 1 ||
	     (count == 2 && ops[1].atom == DW_OP_plus_uconst && fits_offset(ops[1].number)))) {
		value->kind = OP_VALUE_SAVED;
		value->offset = count == 2 ? (int32_t)ops[1].number : 0;
		return 1;
	}
	if (count == 1 && ops[0].atom == DW_OP_regx) {
		value->kind = OP_VALUE_REGISTER;
		value->source = (uint8_t)ops[0].number;
		return ops[0].number < arch->register_count ? 1 : -1;
	}
	const bool is_value = ops[count - 1].atom == DW_OP_stack_value;

	value->kind = is_value ? OP_VALUE_COMPUTED : OP_VALUE_SAVED_AT;
	return intern_expression(table, ops, count - is_value, value) ? 1 : -1;
}

static enum op_rule_kind compile_frame(struct op_cfi *table, const struct op_arch *arch,
				       Dwarf_Frame *frame, struct op_unwind_rule *rule)
{
	bool is_signal;
	int column = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	int defined = column < 0 ?
			      -1 :
			      compile_register(table, arch, frame, column, &rule->return_address);

	if (defined == 0)
		return OP_RULE_OUTERMOST;
	if (defined < 0 || !compile_cfa(table, arch, frame, &rule->cfa))
		return OP_RULE_NONE;
	if (rule->return_address.kind == OP_VALUE_SAME) {
		if (column >= arch->register_count)
			return OP_RULE_NONE;
		rule->return_address.kind = OP_VALUE_REGISTER;
		rule->return_address.source = (uint8_t)column;
	}
	/* An undefined register is left as it is: no caller's rule can depend on one. */
	for (uint8_t number = 0; number < arch->register_count; number++) {
		struct op_value_rule *value = &rule->registers[rule->count];

		if (compile_register(table, arch, frame, number, value) < 0)
			return OP_RULE_NONE;
		/* The stack pointer is the CFA, unless it was saved, as for a signal or longjmp. */
		if (number == arch->stack_pointer && value->kind == OP_VALUE_COMPUTED)
			memset(value, 0, sizeof(*value));
		if (value->kind != OP_VALUE_SAME) {
			value->target = number;
			rule->count++;
		}
	}
	return is_signal ? OP_RULE_SIGNAL_FRAME : OP_RULE_FRAME;
}

static bool is_frameless_stub(const struct op_cfi *table, uint64_t address)
{
	for (size_t i = 0; i < table->stub_count; i++) {
		const struct stub_section *section = &table->stubs[i];
		const uint64_t offset = address - section->start;

		if (offset < section->size)
			return !section->binds_lazily || table->arch->plt_is_frameless_at(offset);
	}
	return false;
}

static enum op_rule_kind compile(struct op_cfi *table, Dwarf_CFI *eh_frame,
				 const struct op_arch *arch, uint64_t address,
				 struct op_unwind_rule *rule)
{
	OP_AUTO_FREE Dwarf_Frame *frame = NULL;

	if (eh_frame && dwarf_cfi_addrframe(eh_frame, address, &frame) == 0)
		return compile_frame(table, arch, frame, rule);
	if (table->debug && dwarf_cfi_addrframe(dwarf_getcfi(table->debug), address, &frame) == 0)
		return compile_frame(table, arch, frame, rule);
	if (table->is_vdso)
		return OP_RULE_VDSO;
	if (is_frameless_stub(table, address))
		return OP_RULE_STUB;
	return table->entry && address - table->entry < ENTRY_BYTES ? OP_RULE_NEAR_ENTRY :
								      OP_RULE_NONE;
}

const struct op_unwind_rule *op_cfi_find(struct op_cfi *table, struct op_file *file,
					 const struct op_arch *arch, uint64_t address)
{
	static const struct op_unwind_rule none = { .kind = OP_RULE_NONE };
	static const struct op_unwind_rule unread = { .kind = OP_RULE_UNREAD };
	const struct op_unwind_rule *known = op_intmap_get(&table->by_address, address);
	struct op_unwind_rule rule;

	if (arch != table->arch)
		return &none;
	if (known)
		return known;
	Dwarf_CFI *eh_frame = table->large_eh_frame ?
				      op_large_eh_frame_load(table->large_eh_frame, file, address) :
				      table->eh_frame;

	/* The failure is not cached, since another file may still hold the image. */
	if (table->large_eh_frame && !eh_frame)
		return &unread;
	if (table->by_address.len == MAX_CACHED_ADDRESSES)
		forget_rules(table);

	/* The rule's bytes are its key in `rules`, so its padding must be zero too. */
	memset(&rule, 0, sizeof(rule));
	rule.kind = compile(table, eh_frame, arch, address, &rule);
	const size_t len =
		offsetof(struct op_unwind_rule, registers) + rule.count * sizeof(*rule.registers);
	const void *kept = op_dict_add(&table->rules, &rule, len, NULL);

	if (!kept)
		return &none;
	known = (const void *)op_dict_entry_of(kept)->key;
	op_intmap_put(&table->by_address, address, (void *)known);
	return known;
}
