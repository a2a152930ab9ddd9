// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/unwind/python_trampoline.h"

#include <elf.h>

#include "libcollect/unwind/code.h"
#include "libformat/runtime_frames.h"

/* CPython maps room for trampolines in pieces of this size. */
enum { ARENA_BYTES = 64 << 10 };
/* A trampoline's frame is its return address and one word, which aligns the stack for its call. */
enum { WORD_BYTES = 8, CALL_ALIGNMENT = 16 };

static bool is_python(const struct op_mapping *mapping)
{
	return mapping && !mapping->anonymous &&
	       op_is_python_file(mapping->mapped.image_path->path);
}

/* The function that was called may have ended with a jump through a pointer. */
static bool may_reach_generated_code(const struct op_mapping *caller, const struct op_arch *arch,
				     uint64_t return_address)
{
	const struct op_call call = op_call_before(caller, arch, return_address);

	return call.kind == OP_CALL_INDIRECT ||
	       (call.kind == OP_CALL_DIRECT &&
		op_call_may_leave_image(caller, arch, return_address));
}

/*
 * Generated code cannot be read, so the trampoline is known by what surrounds it: CPython calls it
 * through a pointer, and it calls CPython.
 */
bool op_step_out_of_python_trampoline(struct op_native_frame *frame,
				      const struct op_address_space *space,
				      const struct op_mapping *mapping,
				      const struct op_mapping *callee)
{
	const struct op_arch *arch = frame->state->arch;
	const uint64_t sp = *op_frame_sp(frame);
	const bool has_frame = sp % CALL_ALIGNMENT == 0;
	const uint64_t slot = has_frame ? sp + WORD_BYTES : sp;
	uint64_t return_address;

	if (arch->elf_machine != EM_X86_64 || frame->sp_is_lower_bound ||
	    (mapping->end - mapping->start) % ARENA_BYTES ||
	    (!frame->pc_is_exact && (!has_frame || !is_python(callee))) ||
	    !op_frame_read(frame, slot, &return_address))
		return false;
	const struct op_mapping *caller = op_address_space_find(space, return_address - 1);

	if (!is_python(caller) || !may_reach_generated_code(caller, arch, return_address))
		return false;
	/* Later releases keep the frame pointer in that word. No other register is changed. */
	if (*op_frame_fp(frame) == sp && !op_frame_read(frame, sp, op_frame_fp(frame)))
		return false;
	*op_frame_sp(frame) = slot + WORD_BYTES;
	frame->registers.pc = return_address;
	return true;
}
