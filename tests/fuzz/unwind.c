// SPDX-License-Identifier: GPL-2.0-or-later
/* Root's daemon applies the unwind rules of any user's program to that program's stack. */
#include <linux/perf_event.h>

#include "tests/fuzz/fuzz.h"
#include "tests/unit/unwind/one_program.h"

enum { MAX_DEPTH = 32, STACK_BYTES = 1024 };

/* An input is this header and then an ELF file. */
struct header {
	uint16_t elf_machine;
	uint16_t stack_len;
	uint32_t is_vdso;
	uint64_t registers[OP_MAX_REGISTERS + 1]; /* in perf_event's order */
	uint8_t stack[STACK_BYTES];
};

static void unwind(const struct process *process, const struct op_user_state *state)
{
	uint64_t frames[MAX_DEPTH];
	uint32_t depth = 0;
	uint64_t needed_up_to;
	const bool complete =
		op_unwind(&process->space, state, NULL, frames, MAX_DEPTH, &depth, &needed_up_to);

	REQUIRE(depth <= MAX_DEPTH && (depth || !complete));
	for (size_t i = 0; i < depth; i++)
		REQUIRE(frames[i] >= PROGRAM_START && frames[i] <= PROGRAM_END + 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	struct header header;

	if (len < sizeof(header))
		return 0;
	memcpy(&header, data, sizeof(header));
	data += sizeof(header);
	len -= sizeof(header);
	const struct op_arch *arch = op_arch_of_elf_machine(header.elf_machine);

	if (!arch || !header.stack_len || header.stack_len > STACK_BYTES)
		return 0;
	OP_AUTO(process_deinit) struct process process = { 0 };
	OP_AUTO_CLOSE int fd = file_holding(data, len);
	/* The stack has an allocation of its own, so that a read past its end is caught. */
	OP_AUTO_FREE uint8_t *stack = malloc(header.stack_len);
	struct op_user_state state = { .stack = stack, .stack_len = header.stack_len };

	REQUIRE(stack && map_program(&process, fd));
	memcpy(stack, header.stack, header.stack_len);
	if (header.is_vdso)
		op_binary_open_memory(data, len, OP_VDSO_NAME, NULL,
				      &op_address_space_next(&process.space, 0)
					       ->mapped.image_path->image->in_memory);
	op_user_state_from_perf(&state, arch,
				arch->word_size == 8 ? PERF_SAMPLE_REGS_ABI_64 :
						       PERF_SAMPLE_REGS_ABI_32,
				header.registers);
	/* Any words will do for the kernel's chain of return addresses. */
	state.chain = stack;
	state.chain_len = header.stack_len / sizeof(uint64_t);
	/* Starting from the following addresses too reaches more of the file's rules. */
	for (int i = 0; i < 32; i++, state.registers.pc += 8)
		unwind(&process, &state);
	return 0;
}
