// SPDX-License-Identifier: GPL-2.0-or-later
#include <elf.h>

#include "libcollect/unwind/frame.h"

/* The first entry calls the loader. Each later stub pushes a word after its first instruction. */
static bool plt_is_frameless_at(uint64_t offset)
{
	enum { ENTRY_BYTES = 16 };

	return offset >= ENTRY_BYTES && offset % ENTRY_BYTES == 0;
}

/*
 * For sigreturn, the signal's number and the registers are at the stack pointer. For rt_sigreturn,
 * three arguments, a siginfo_t and the start of a ucontext_t come before the registers.
 */
static const struct op_trampoline trampolines[] = {
	{ "\xb8\x77\0\0\0\xcd\x80", 7, 0 }, /* mov $119, %eax; int $0x80 */
	{ "\x58\xb8\x77\0\0\0\xcd\x80", 8, 4 }, /* the same, before its pop %eax */
	{ "\xb8\xad\0\0\0\xcd\x80", 7, 12 + 128 + 20 }, /* mov $173, %eax; int $0x80 */
	{ 0 },
};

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
			  .is_at_top_of_frame = true,
			  .is_followed_by_kernel = true },
	.trampolines = trampolines,
	/* The kernel saves four segments, di, si, bp, sp, bx, dx, cx, ax, two codes, and ip. */
	.signal_index = { 11, 10, 9, 8, 7, 6, 5, 4 },
	.signal_pc_index = 14,
	.decode = op_decode_i386,
	.step_out_of_stub = op_step_by_popping,
	.plt_is_frameless_at = plt_is_frameless_at,
};
