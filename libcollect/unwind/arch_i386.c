// SPDX-License-Identifier: GPL-2.0-or-later
#include <elf.h>

#include "libcollect/unwind/frame.h"

/* The first entry calls the loader. Each later stub pushes a word after its first instruction. */
static bool plt_is_frameless_at(uint64_t offset)
{
	enum { ENTRY_BYTES = 16 };

	return offset >= ENTRY_BYTES && offset % ENTRY_BYTES == 0;
}

const struct op_arch op_arch_i386 = {
	.elf_machine = EM_386,
	.word_size = 4,
	.address_mask = UINT32_MAX,
	/* DWARF's order is eax, ecx, edx, ebx, esp, ebp, esi, edi. */
	.register_count = 8,
	.stack_pointer = 4,
	.frame_pointer = 5,
	/* perf_event's order is ax, bx, cx, dx, si, di, bp, sp, ip, on a 64-bit kernel too. */
	.perf_register_mask = 0x1ff,
	.perf_index = { 0, 2, 3, 1, 7, 6, 4, 5 },
	.perf_pc_index = 8,
	.frame_record = { .frame_pointer_offset = 0,
			  .return_address_offset = 4,
			  .is_at_top_of_frame = true },
	.step_out_of_stub = op_step_by_popping,
	.plt_is_frameless_at = plt_is_frameless_at,
};
