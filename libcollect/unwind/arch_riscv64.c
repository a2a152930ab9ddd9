// SPDX-License-Identifier: GPL-2.0-or-later
#include <elf.h>

#include "libcollect/unwind/frame.h"

enum { LINK_REGISTER = 1, STACK_POINTER = 2, FRAME_POINTER = 8, REGISTER_COUNT = 32 };
enum { SAVED_REGISTERS_OFFSET = 304 }; /* of uc.uc_mcontext in a struct rt_sigframe */

/* No stub changes the stack or the link register, not even the one that calls the loader. */
static bool plt_is_frameless_at(OP_UNUSED uint64_t offset)
{
	return true;
}

static const struct op_trampoline trampolines[] = {
	{ "\x93\x08\xb0\x08\x73\0\0\0", 8, SAVED_REGISTERS_OFFSET }, /* li a7, 139; ecall */
	{ 0 },
};

const struct op_arch op_arch_riscv64 = {
	.elf_machine = EM_RISCV,
	.word_size = 8,
	.address_mask = UINT64_MAX,
	.table_option = "-fasynchronous-unwind-tables",
	.register_count = REGISTER_COUNT,
	.stack_pointer = STACK_POINTER,
	.frame_pointer = FRAME_POINTER,
	.link_register = LINK_REGISTER,
	/* perf_event and a signal have the pc in the place of x0, which no rule uses. */
	.perf_register_mask = UINT32_MAX,
	.perf_index = { 0,  1,	2,  3,	4,  5,	6,  7,	8,  9,	10, 11, 12, 13, 14, 15,
			16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31 },
	.perf_pc_index = 0,
	/*
	 * A function with variable arguments keeps some above its record. Some kernels put the link
	 * register in the place of the first record's return address, so their chain is not used.
	 */
	.frame_record = { .frame_pointer_offset = -16,
			  .return_address_offset = -8,
			  .is_at_top_of_frame = false },
	.trampolines = trampolines,
	.signal_index = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
			  16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31 },
	.signal_pc_index = 0,
	.decode = op_decode_riscv64,
	.step_out_of_stub = op_step_by_link_register,
	.plt_is_frameless_at = plt_is_frameless_at,
};
