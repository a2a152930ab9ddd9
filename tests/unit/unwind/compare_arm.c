// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * compare_arm IMAGE DEBUG_FILE STRIDE <RANGES
 *
 * Compares the layouts that come from a 32-bit ARM image's code and .ARM.exidx with the rules of
 * its .debug_frame, at every STRIDE-th instruction and return address. Each line of RANGES has the
 * start and the end of a stretch of code, in hexadecimal, with bit 0 of the start set for Thumb.
 * The tallies go to stdout as JSON, and each disagreement to stderr.
 */
#include <fcntl.h>
#include <stdio.h>

#include "libcollect/unwind/arm/context.h"
#include "libcollect/unwind/arm/walk.h"
#include "libcollect/unwind/cfi.h"
#include "libutil/cleanup.h"

struct tally {
	unsigned long seen, asked, found, compared, wrong;
};

struct comparison {
	struct op_code_reader reader;
	struct op_cfi *cfi;
	unsigned long stride;
	struct tally instructions, return_addresses;
};

static bool agree(const struct op_unwind_rule *rule, const struct op_arm_layout *layout)
{
	const struct op_arm_value pc = layout->return_address;

	if (layout->stack_pointer.offset != rule->cfa.offset)
		return false;
	if (pc.kind == OP_ARM_VALUE_SUM)
		return rule->return_address.kind == OP_VALUE_REGISTER;
	return rule->return_address.kind == OP_VALUE_SAVED &&
	       pc.offset == rule->cfa.offset + rule->return_address.offset;
}

static void compare_at(struct comparison *comparison, uint32_t pc, bool after_call)
{
	struct tally *tally =
		after_call ? &comparison->return_addresses : &comparison->instructions;
	const uint32_t address = pc & ~(uint32_t)OP_ARM_THUMB_BIT;

	if (tally->seen++ % comparison->stride)
		return;
	const struct op_unwind_rule *rule =
		op_cfi_find(comparison->cfi, NULL, &op_arch_arm, address - after_call);

	if (rule->kind != OP_RULE_FRAME || rule->cfa.kind != OP_VALUE_REGISTER)
		return;
	const struct op_arm_layout layout =
		op_arm_find_layout(&comparison->reader, after_call ? pc : address, after_call);

	tally->asked++;
	if (layout.kind != OP_ARM_LAYOUT_CERTAIN && layout.kind != OP_ARM_LAYOUT_PAST_CALL)
		return;
	tally->found++;
	if (layout.stack_pointer.base != rule->cfa.source)
		return;
	tally->compared++;
	if (agree(rule, &layout))
		return;
	tally->wrong++;
	fprintf(stderr, "%s %#x: the frame has %d bytes, and by its rule %d\n",
		after_call ? "return to" : "at", pc, layout.stack_pointer.offset, rule->cfa.offset);
}

static void compare_range(struct comparison *comparison, uint32_t start, uint32_t end)
{
	struct op_arm_instruction instruction;
	bool previous_frees_stack = false;

	for (uint32_t pc = start; pc < end; pc += instruction.length) {
		op_arm_fetch(&comparison->reader, pc, &instruction);
		const struct op_arm_operation *operation = &instruction.operation;
		const bool adds = operation->kind == OP_ARM_ADD;
		const bool frees_stack =
			adds && op_arm_changes_sp(operation) && operation->offset > 0;
		const bool may_be_padding = instruction.flow == OP_ARM_NEXT && adds &&
					    !operation->offset && !operation->clobbered;

		/* GCC's rules are false in padding, and halfway through freeing a frame. */
		if (!may_be_padding && !(frees_stack && previous_frees_stack))
			compare_at(comparison, pc, false);
		previous_frees_stack = frees_stack;
		if (instruction.flow == OP_ARM_CALL)
			compare_at(comparison, pc + instruction.length, true);
	}
}

static void print_tally(const char *before, const struct tally *tally)
{
	printf("%s{\"asked\": %lu, \"found\": %lu, \"compared\": %lu, \"wrong\": %lu}", before,
	       tally->asked, tally->found, tally->compared, tally->wrong);
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	OP_AUTO_CLOSE int fd = open(argv[1], O_RDONLY | O_CLOEXEC);
	OP_AUTO_CLOSE int debug_fd = open(argv[2], O_RDONLY | O_CLOEXEC);
	OP_AUTO(op_elf_deinit) struct op_elf elf = { 0 };
	struct comparison comparison = { .reader = { .arch = &op_arch_arm, .elf = &elf },
					 .stride = strtoul(argv[3], NULL, 10) ?: 1 };
	char line[64], *rest;

	if (debug_fd < 0 || op_elf_init_fd(&elf, fd, argv[1], NULL) < 0)
		return 1;
	comparison.cfi = op_cfi_create(fd, NULL, 0);
	if (!comparison.cfi)
		return 1;
	op_cfi_add_debug_file(comparison.cfi, debug_fd);
	while (fgets(line, sizeof(line), stdin)) {
		const uint32_t start = (uint32_t)strtoul(line, &rest, 16);

		compare_range(&comparison, start, (uint32_t)strtoul(rest, NULL, 16));
	}
	op_cfi_destroy(comparison.cfi);
	print_tally("{\"instructions\": ", &comparison.instructions);
	print_tally(", \"return_addresses\": ", &comparison.return_addresses);
	puts("}");
	return 0;
}
