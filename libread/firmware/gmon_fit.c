// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/firmware/gmon_fit.h"

#include "libimage/elf/elf_file.h"
#include "libimage/symbols/lookup.h"
#include "libimage/symbols/names.h"
#include "libread/firmware/gmon_x86_64.h"

enum { RANGE_ROUNDING = 4, PAGE = 4096, LONGEST_CALL = 6 };

static bool find_symbol(struct op_binary *binary, const char *name, struct op_symbol *ret)
{
	return op_binary_find_symbol(binary, "", name, NULL, ret) == 0;
}

/* Firmware has neither a dynamic loader nor the note that glibc's start-up code brings. */
static bool is_hosted_program(const struct op_elf *elf)
{
	return op_elf_segment_of_type(elf, PT_INTERP) || op_elf_section_named(elf, ".note.ABI-tag");
}

/*
 * Could `etext`, rounded up, be @high? Linkers define the symbol only on demand, and strip removes
 * it. They all put it at the end of a section of code, or of the segment that holds those.
 */
static bool code_ends_at(struct op_binary *binary, uint64_t high)
{
	const struct op_elf *elf = op_binary_elf(binary);
	struct op_symbol end;

	if (find_symbol(binary, "etext", &end))
		return high - end.address < RANGE_ROUNDING;
	for (size_t i = 0; i < elf->sections.len; i++) {
		const GElf_Shdr *s = &elf->sections.items[i];

		if (s->sh_flags & SHF_EXECINSTR && high - s->sh_addr - s->sh_size < RANGE_ROUNDING)
			return true;
	}
	for (size_t i = 0; i < elf->segments.len; i++) {
		const GElf_Phdr *p = &elf->segments.items[i];

		if (p->p_type == PT_LOAD && high - p->p_vaddr - p->p_memsz < RANGE_ROUNDING)
			return true;
	}
	/* Without sections, the end of the code cannot be told from the constants after it. */
	return !elf->sections.len;
}

static void subtract_load_bias(struct op_gmon_file *file, uint64_t bias)
{
	for (size_t i = 0; i < file->bins.len; i++) {
		file->bins.items[i].start -= bias;
		file->bins.items[i].end -= bias;
	}
	for (size_t i = 0; i < file->arcs.len; i++) {
		file->arcs.items[i].from -= bias;
		file->arcs.items[i].to -= bias;
	}
}

/* Do the bytes before @key end with a call? True for a processor whose calls are not known here. */
static bool follows_call(const struct op_elf *elf, uint64_t key)
{
	uint8_t code[LONGEST_CALL];

	if (op_elf_read(elf, key - sizeof(code), sizeof(code), NULL, code) < 0)
		return true;
	switch (elf->header.e_machine) {
	case EM_386:
	case EM_X86_64:
		/* A direct call, one through the GOT, or one through a register. */
		return code[1] == 0xe8 || (code[0] == 0xff && (code[1] & 0x38) == 0x10) ||
		       (code[4] == 0xff && (code[5] & 0xf8) == 0xd0);
	case EM_AARCH64:
		return code[5] >> 2 == 0x25 || (code[5] == 0xd6 && code[4] == 0x3f); /* bl, blr */
	default:
		return true;
	}
}

/* Does @key lie in a known function, past its first byte? */
static bool is_inside_function(struct op_binary *binary, uint64_t key)
{
	OP_AUTO(op_name_list_deinit) struct op_name_list list = { 0 };

	return op_binary_name_keys(binary, OP_IMAGE_FILE, "", &key, 1, NULL, &list) == 0 &&
	       list.names.len == 1 && list.names.items[0].start != key;
}

/*
 * An arc ends where its callee returns from calling mcount(), or in gprof's sums at the callee's
 * entry. A rebuild of the same size seldom has calls at just those places.
 */
static bool arcs_fit(const struct op_gmon_file *file, struct op_binary *binary)
{
	/* Each look-up reads the symbols, and in gprof's sums every arc would need one. */
	enum { MAX_LOOKUPS = 32 };
	size_t lookups = 0;

	for (size_t i = 0; i < file->arcs.len && lookups < MAX_LOOKUPS; i++) {
		uint64_t key;

		if (!op_binary_address_key(binary, file->arcs.items[i].to, &key) ||
		    follows_call(op_binary_elf(binary), key))
			continue;
		if (is_inside_function(binary, key))
			return false;
		lookups++;
	}
	return true;
}

/*
 * glibc's one histogram starts at the program's ELF header, where no other profiler has cause to
 * start, and ends at `etext`.
 */
const char *op_gmon_fit_to_build(struct op_gmon_file *file, struct op_binary *binary)
{
	const struct op_elf *elf = op_binary_elf(binary);
	const GElf_Phdr *first = op_elf_segment_of_type(elf, PT_LOAD);

	if (!file->tagged || file->histogram_count != 1 || !first || !is_hosted_program(elf))
		return NULL;
	const uint64_t bias = file->low - first->p_vaddr;

	if (bias && (first->p_vaddr || bias % PAGE))
		return NULL;
	if (!code_ends_at(binary, file->high - bias))
		return bias ? NULL : "it comes from a build with another size of code";
	subtract_load_bias(file, bias);
	if (op_elf_is_debug_only(elf))
		return NULL;
	if (!arcs_fit(file, binary))
		return "it counts calls at places where this build has no call to mcount";
	if (elf->header.e_machine == EM_X86_64 && !op_gmon_x86_64_callers_fit(file, elf))
		return "it counts calls from places where this build calls other functions";
	return NULL;
}
