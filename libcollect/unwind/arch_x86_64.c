// SPDX-License-Identifier: GPL-2.0-or-later
#include <elf.h>

#include "libcollect/unwind/frame.h"

/* The first entry calls the loader. Each later stub pushes a word after its first instruction. */
static bool plt_is_frameless_at(uint64_t offset)
{
	enum { ENTRY_BYTES = 16 };

	return offset >= ENTRY_BYTES && offset % ENTRY_BYTES == 0;
}

/* Both make the call rt_sigreturn, with a ucontext_t at the stack pointer. */
static const struct op_trampoline trampolines[] = {
	{ "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9, 40 }, /* mov $15, %rax; syscall */
	{ "\xb8\x0f\0\0\0\x0f\x05", 7, 40 }, /* mov $15, %eax; syscall */
	{ 0 },
};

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
			  .is_at_top_of_frame = true,
			  .is_followed_by_kernel = true },
	.follows_go_frame_records = true,
	.trampolines = trampolines,
	/* The kernel saves r8 to r15, di, si, bp, bx, dx, ax, cx, sp and ip. */
	.signal_index = { 13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7 },
	.signal_pc_index = 16,
	.decode = op_decode_x86_64,
	.step_out_of_stub = op_step_by_popping,
	.plt_is_frameless_at = plt_is_frameless_at,
};
