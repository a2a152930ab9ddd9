// SPDX-License-Identifier: GPL-2.0-or-later
/* One frame of native code, and the steps to its caller that need no unwind rules. */
#pragma once

#include "libcollect/unwind/arch.h"
#include "libcollect/unwind/layout.h"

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
	bool owns_frame_record; /* the frame pointer is known to be this frame's own */
	/*
	 * Once the walk has left the copy of the stack, no register is known but the pc. This is
	 * then the index of the next return address in the state's `chain`; until then it is 0.
	 */
	uint32_t chain_index;
	/* How far the copy would have had to reach for the first step that it could not serve. */
	uint64_t needed_up_to;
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

/** Read the word at @address. False if the copy does not hold it, or the walk has left the copy. */
static inline bool op_frame_read(const struct op_native_frame *frame, uint64_t address,
				 uint64_t *ret)
{
	return !frame->chain_index && op_user_state_read(frame->state, address, ret);
}

/** Zero ends a chain of frame records. Elsewhere the register may just hold a zero. */
static inline bool op_frame_chain_has_ended(struct op_native_frame *frame)
{
	return !frame->chain_index && frame->found_by_frame_pointer && !*op_frame_fp(frame);
}

/** The address at which the frame record holds the caller's frame pointer. */
uint64_t op_frame_pointer_slot(struct op_native_frame *frame);

/** False if the frame pointer does not point at an aligned record in the live part of the copy. */
bool op_read_frame_record(struct op_native_frame *frame, struct op_frame_record *ret);

/**
 * Is the frame pointer the address of a frame record, if the caller's frame pointer and the return
 * address are in the words @saved_fp and @saved_pc?
 */
bool op_is_frame_record(struct op_native_frame *frame, struct op_value saved_fp,
			struct op_value saved_pc);

static inline bool op_layout_has_frame_record(struct op_native_frame *frame,
					      const struct op_layout *layout)
{
	return op_is_frame_record(frame, layout->frame_pointer, layout->return_address);
}

/** Replace @frame by the caller that @layout gives. */
enum op_step op_step_by_layout(struct op_native_frame *frame, const struct op_layout *layout);

/** Replace @frame by the registers that a signal saved, @offset bytes above the stack pointer. */
enum op_step op_step_by_saved_registers(struct op_native_frame *frame, int32_t offset);

/** Replace @frame by the caller that its frame record gives, in the copy or in the chain. */
enum op_step op_step_by_frame_pointer(struct op_native_frame *frame);

/** Replace @frame by its caller, whose return address is in the link register. */
enum op_step op_step_by_link_register(struct op_native_frame *frame);

/** Replace @frame by its caller, whose return address is at the top of the stack. */
enum op_step op_step_by_popping(struct op_native_frame *frame);
