// SPDX-License-Identifier: GPL-2.0-or-later
#include <elf.h>

#include "libcollect/unwind/frame.h"

/* The first entry calls the loader. Each later stub pushes a word after its first instruction. */
static bool plt_is_frameless_at(uint64_t offset)
{
	enum { ENTRY_BYTES = 16 };

	return offset >= ENTRY_BYTES && offset % ENTRY_BYTES == 0;
}

const struct op_arch op_arch_x86_64 = {
	.elf_machine = EM_X86_64,
	.word_size = 8,
	.address_mask = UINT64_MAX,
	.compat = &op_arch_i386,
	/* DWARF's order is rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, and then r8 to r15. */
	.register_count = 16,
	.stack_pointer = 7,
	.frame_pointer = 6,
	/* perf_event's order is ax, bx, cx, dx, si, di, bp, sp, ip, and from bit 16, r8 to r15. */
	.perf_register_mask = 0xff01ff,
	.perf_index = { 0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16 },
	.perf_pc_index = 8,
	.frame_record = { .frame_pointer_offset = 0,
			  .return_address_offset = 8,
			  .is_at_top_of_frame = true },
	.uses_go_debug_frame = true,
	.step_out_of_stub = op_step_by_popping,
	.plt_is_frameless_at = plt_is_frameless_at,
};
