// SPDX-License-Identifier: GPL-2.0-or-later
/* One frame of native code, and the steps to its caller that need no unwind rules. */
#pragma once

#include "libcollect/unwind/arch.h"

struct op_native_frame {
	const struct op_user_state *state;
	struct op_registers registers;
	/*
	 * A sample or a signal interrupted this frame, so every register is valid. In any other
	 * frame the pc is a return address.
	 */
	bool pc_is_exact;
	bool found_by_frame_pointer;
	bool sp_is_lower_bound; /* the true stack pointer may be higher than the register says */
};

/** The two words that a function with a frame pointer saves for its caller. */
struct op_frame_record {
	uint64_t frame_pointer, return_address;
};

static inline uint64_t *op_frame_sp(struct op_native_frame *frame)
{
	return &frame->registers.values[frame->state->arch->stack_pointer];
}

static inline uint64_t *op_frame_fp(struct op_native_frame *frame)
{
	return &frame->registers.values[frame->state->arch->frame_pointer];
}

/** The address at which the frame record holds the caller's frame pointer. */
uint64_t op_frame_pointer_slot(struct op_native_frame *frame);

/** False if the frame pointer does not point at an aligned record in the live part of the copy. */
bool op_read_frame_record(struct op_native_frame *frame, struct op_frame_record *ret);

/** Replace @frame by the caller that its frame record gives. */
enum op_step op_step_by_frame_pointer(struct op_native_frame *frame);

/** Replace @frame by its caller, whose return address is at the top of the stack. */
enum op_step op_step_by_popping(struct op_native_frame *frame);
