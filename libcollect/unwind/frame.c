// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/unwind/frame.h"

uint64_t op_frame_pointer_slot(struct op_native_frame *frame)
{
	return *op_frame_fp(frame) +
	       (uint64_t)(int64_t)frame->state->arch->frame_record.frame_pointer_offset;
}

static uint64_t return_address_slot(struct op_native_frame *frame)
{
	return *op_frame_fp(frame) +
	       (uint64_t)(int64_t)frame->state->arch->frame_record.return_address_offset;
}

bool op_read_frame_record(struct op_native_frame *frame, struct op_frame_record *ret)
{
	const uint64_t slot = op_frame_pointer_slot(frame);

	return slot >= *op_frame_sp(frame) && slot % frame->state->arch->word_size == 0 &&
	       op_user_state_read(frame->state, slot, &ret->frame_pointer) &&
	       op_user_state_read(frame->state, return_address_slot(frame), &ret->return_address);
}

enum op_step op_step_by_frame_pointer(struct op_native_frame *frame)
{
	const struct op_arch *arch = frame->state->arch;
	struct op_frame_record record;

	/* Zero ends a chain of frame records. Elsewhere the register may just hold a zero. */
	if (!*op_frame_fp(frame) && frame->found_by_frame_pointer)
		return OP_STEP_END;
	if (!op_read_frame_record(frame, &record))
		return OP_STEP_FAILED;
	*op_frame_sp(frame) = return_address_slot(frame) + arch->word_size;
	*op_frame_fp(frame) = record.frame_pointer;
	frame->registers.pc = record.return_address;
	frame->found_by_frame_pointer = true;
	frame->sp_is_lower_bound = !arch->frame_record.is_at_top_of_frame;
	return OP_STEP_CALLER;
}

enum op_step op_step_by_popping(struct op_native_frame *frame)
{
	if (!op_user_state_read(frame->state, *op_frame_sp(frame), &frame->registers.pc))
		return OP_STEP_FAILED;
	*op_frame_sp(frame) += frame->state->arch->word_size;
	return OP_STEP_CALLER;
}
