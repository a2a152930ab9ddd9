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
	       op_frame_read(frame, slot, &ret->frame_pointer) &&
	       op_frame_read(frame, return_address_slot(frame), &ret->return_address);
}

/* The index in the kernel's chain of the record at @frame's frame pointer, or 0 if it has none. */
static uint32_t find_in_chain(struct op_native_frame *frame)
{
	const struct op_user_state *state = frame->state;
	const uint64_t offset = op_frame_pointer_slot(frame) - *op_frame_fp(frame);
	uint64_t record = state->registers.values[state->arch->frame_pointer];

	for (uint32_t index = 1; index < state->chain_len; index++) {
		if (record == *op_frame_fp(frame))
			return index;
		if (!op_user_state_read(state, record + offset, &record))
			break;
	}
	return 0;
}

static enum op_step step_by_chain(struct op_native_frame *frame)
{
	const uint32_t index = frame->chain_index ?: find_in_chain(frame);
	uint64_t pc;

	if (!index || index >= frame->state->chain_len ||
	    !frame->state->arch->frame_record.is_followed_by_kernel)
		return OP_STEP_FAILED;
	memcpy(&pc, frame->state->chain + index * sizeof(pc), sizeof(pc));
	frame->registers = (struct op_registers){ .pc = pc };
	frame->chain_index = index + 1;
	frame->found_by_frame_pointer = frame->sp_is_lower_bound = true;
	return OP_STEP_CALLER;
}

enum op_step op_step_by_frame_pointer(struct op_native_frame *frame)
{
	const struct op_arch *arch = frame->state->arch;
	struct op_frame_record record;

	if (op_frame_chain_has_ended(frame))
		return OP_STEP_END;
	if (!op_read_frame_record(frame, &record)) {
		/* A record that is in the copy but out of place is no better for being in the
		 * chain. */
		if (op_frame_read(frame, return_address_slot(frame), &record.return_address))
			return OP_STEP_FAILED;
		return step_by_chain(frame);
	}
	*op_frame_sp(frame) = return_address_slot(frame) + arch->word_size;
	*op_frame_fp(frame) = record.frame_pointer;
	frame->registers.pc = record.return_address;
	frame->found_by_frame_pointer = true;
	frame->sp_is_lower_bound = !arch->frame_record.is_at_top_of_frame;
	return OP_STEP_CALLER;
}

bool op_is_frame_record(struct op_native_frame *frame, struct op_value saved_fp,
			struct op_value saved_pc)
{
	const struct op_arch *arch = frame->state->arch;
	const int64_t gap =
		arch->frame_record.return_address_offset - arch->frame_record.frame_pointer_offset;

	if (!gap || !saved_fp.is_loaded || !saved_pc.is_loaded || saved_fp.base != saved_pc.base ||
	    (int64_t)saved_pc.offset - saved_fp.offset != gap)
		return false;
	if (saved_fp.base == OP_FP)
		return saved_fp.offset == arch->frame_record.frame_pointer_offset;
	if (frame->sp_is_lower_bound && arch->frame_record.is_implied_by_pair)
		return !frame->pc_is_exact;
	return !frame->chain_index && saved_fp.base == OP_SP &&
	       *op_frame_sp(frame) + (uint64_t)(int64_t)saved_fp.offset ==
		       op_frame_pointer_slot(frame);
}

static bool evaluate(struct op_native_frame *frame, struct op_value value, uint64_t *ret)
{
	const struct op_arch *arch = frame->state->arch;
	const uint8_t numbers[] = { arch->stack_pointer, arch->frame_pointer, arch->link_register };

	if (value.base == OP_OTHER || (value.base == OP_LINK && !frame->pc_is_exact))
		return false;
	const uint64_t sum =
		frame->registers.values[numbers[value.base]] + (uint64_t)(int64_t)value.offset;

	if (value.is_loaded)
		return sum >= *op_frame_sp(frame) && op_frame_read(frame, sum, ret);
	*ret = sum;
	return true;
}

static bool follow_layout(struct op_native_frame *frame, const struct op_layout *layout)
{
	uint64_t pc;
	uint64_t sp;
	uint64_t fp = layout->frame_pointer.base == OP_OTHER ? 0 : *op_frame_fp(frame);

	if (frame->chain_index ||
	    (frame->sp_is_lower_bound && layout->stack_pointer.base == OP_SP) ||
	    !evaluate(frame, layout->stack_pointer, &sp) ||
	    sp < *op_frame_sp(frame) + !frame->pc_is_exact)
		return false;
	if (!evaluate(frame, layout->return_address, &pc)) {
		frame->needed_up_to = frame->needed_up_to ?: sp;
		return false;
	}
	/* A slot below the stack pointer has not been written yet, or has been popped already. */
	evaluate(frame, layout->frame_pointer, &fp);
	/* A layout does not say where the other registers went, so no rule may rely on them. */
	frame->registers = (struct op_registers){ .pc = pc };
	*op_frame_sp(frame) = sp;
	*op_frame_fp(frame) = fp;
	frame->sp_is_lower_bound = false;
	return true;
}

enum op_step op_step_by_layout(struct op_native_frame *frame, const struct op_layout *layout)
{
	const bool has_record = op_layout_has_frame_record(frame, layout);

	if (!follow_layout(frame, layout))
		return has_record ? op_step_by_frame_pointer(frame) : OP_STEP_FAILED;
	frame->found_by_frame_pointer = has_record;
	return OP_STEP_CALLER;
}

enum op_step op_step_by_saved_registers(struct op_native_frame *frame, int32_t offset)
{
	const struct op_arch *arch = frame->state->arch;
	const uint64_t start = *op_frame_sp(frame) + (uint64_t)offset;
	struct op_registers saved = { 0 };

	for (size_t i = 0; i <= arch->register_count; i++) {
		const bool is_pc = i == arch->register_count;
		const uint64_t index = is_pc ? arch->signal_pc_index : arch->signal_index[i];

		if (!op_frame_read(frame, start + index * arch->word_size,
				   is_pc ? &saved.pc : &saved.values[i]))
			return OP_STEP_FAILED;
	}
	frame->registers = saved;
	frame->sp_is_lower_bound = frame->found_by_frame_pointer = false;
	return OP_STEP_INTERRUPTED;
}

enum op_step op_step_by_link_register(struct op_native_frame *frame)
{
	frame->registers.pc = frame->registers.values[frame->state->arch->link_register];
	return OP_STEP_CALLER;
}

enum op_step op_step_by_popping(struct op_native_frame *frame)
{
	if (!op_user_state_read(frame->state, *op_frame_sp(frame), &frame->registers.pc))
		return OP_STEP_FAILED;
	*op_frame_sp(frame) += frame->state->arch->word_size;
	return OP_STEP_CALLER;
}
