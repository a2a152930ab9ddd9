// SPDX-License-Identifier: GPL-2.0-or-later
#include <elf.h>

#include "libcollect/unwind/frame.h"

enum { FRAME_POINTER = 29, LINK_REGISTER = 30, STACK_POINTER = 31, REGISTER_COUNT = 32 };
enum { SAVED_REGISTERS_OFFSET = 312 }; /* of uc.uc_mcontext.regs in a struct rt_sigframe */

/* Only the first entry, which calls the loader, changes the stack. */
static bool plt_is_frameless_at(uint64_t offset)
{
	enum { FIRST_ENTRY_BYTES = 32 };

	return offset >= FIRST_ENTRY_BYTES;
}

/*
 * A signal handler returns into the vdso with a struct rt_sigframe at the stack pointer. The kernel
 * also makes a frame record from the registers that it saved in that struct. If the two disagree,
 * this is not a signal frame, and @frame is left as it was.
 */
static bool step_out_of_signal_frame(struct op_native_frame *frame)
{
	struct op_native_frame next = *frame;
	struct op_frame_record record;

	if (op_step_by_saved_registers(&next, SAVED_REGISTERS_OFFSET) == OP_STEP_FAILED ||
	    !op_read_frame_record(frame, &record) ||
	    record.frame_pointer != next.registers.values[FRAME_POINTER] ||
	    record.return_address != next.registers.values[LINK_REGISTER])
		return false;
	*frame = next;
	return true;
}

/* arm64's vdso has no .eh_frame. */
static enum op_step step_out_of_vdso(struct op_native_frame *frame, uint64_t start, uint64_t end)
{
	const uint64_t mask = frame->state->address_mask;
	const uint64_t link = frame->registers.values[LINK_REGISTER] & mask;
	struct op_frame_record record;

	if (step_out_of_signal_frame(frame))
		return OP_STEP_INTERRUPTED;
	/*
	 * The function has its own frame record if it has made a call, or if the nearest record
	 * holds the link register. Otherwise its return address is only in that register.
	 */
	if (!frame->pc_is_exact || (link >= start && link < end) ||
	    (op_read_frame_record(frame, &record) && (record.return_address & mask) == link))
		return op_step_by_frame_pointer(frame);
	frame->sp_is_lower_bound = true;
	return op_step_by_link_register(frame);
}

static const struct op_trampoline trampolines[] = {
	{ "\x68\x11\x80\xd2\x01\0\0\xd4", 8, SAVED_REGISTERS_OFFSET }, /* mov x8, #139; svc #0 */
	{ 0 },
};

const struct op_arch op_arch_arm64 = {
	.elf_machine = EM_AARCH64,
	.word_size = 8,
	/* Pointer authentication signs a return address in the bits above the address. */
	.address_mask = (UINT64_C(1) << 48) - 1,
	.compat = &op_arch_arm,
	.register_count = REGISTER_COUNT,
	.stack_pointer = STACK_POINTER,
	.frame_pointer = FRAME_POINTER,
	.link_register = LINK_REGISTER,
	/* perf_event and DWARF have the same order: x0 to x30, sp, and then the pc. */
	.perf_register_mask = (UINT64_C(1) << (REGISTER_COUNT + 1)) - 1,
	.perf_index = { 0,  1,	2,  3,	4,  5,	6,  7,	8,  9,	10, 11, 12, 13, 14, 15,
			16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31 },
	.perf_pc_index = REGISTER_COUNT,
	/* A compiler may put the record anywhere in the frame. */
	.frame_record = { .frame_pointer_offset = 0,
			  .return_address_offset = 8,
			  .is_at_top_of_frame = false,
			  .is_implied_by_pair = true,
			  .is_followed_by_kernel = true },
	.trampolines = trampolines,
	.signal_index = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
			  16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31 },
	.signal_pc_index = REGISTER_COUNT,
	.decode = op_decode_arm64,
	.step_out_of_stub = op_step_by_link_register,
	.plt_is_frameless_at = plt_is_frameless_at,
	.step_out_of_vdso = step_out_of_vdso,
};
