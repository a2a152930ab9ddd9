// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/unwind/arm/step.h"

#include "libcollect/unwind/arm/instruction.h"
#include "libcollect/unwind/code.h"

static bool evaluate(struct op_native_frame *frame, struct op_arm_value value, uint64_t *ret)
{
	const uint32_t sum = (uint32_t)frame->registers.values[value.base] + (uint32_t)value.offset;

	if (value.kind == OP_ARM_VALUE_SUM)
		*ret = sum;
	return value.kind == OP_ARM_VALUE_SUM ||
	       (value.kind == OP_ARM_VALUE_LOADED && sum >= *op_frame_sp(frame) &&
		op_frame_read(frame, sum, ret));
}

static enum op_step step_by_layout(struct op_native_frame *frame,
				   const struct op_arm_layout *layout)
{
	struct op_registers caller = { 0 };
	uint64_t *sp = &caller.values[OP_ARM_SP];

	if (!evaluate(frame, layout->stack_pointer, sp) ||
	    *sp < *op_frame_sp(frame) + !frame->pc_is_exact)
		return OP_STEP_FAILED;
	if (!evaluate(frame, layout->return_address, &caller.pc)) {
		frame->needed_up_to = frame->needed_up_to ?: *sp;
		return OP_STEP_FAILED;
	}
	/* A frame pointer that cannot be found stays 0, from which no caller can be reached. */
	evaluate(frame, layout->frame_pointer, &caller.values[OP_ARM_FP]);
	evaluate(frame, layout->thumb_frame_pointer, &caller.values[OP_ARM_THUMB_FP]);
	frame->registers = caller;
	return OP_STEP_CALLER;
}

/* Only a signal handler returns to an address that follows no call. */
static bool can_be_returned_to(const struct op_address_space *space, uint64_t pc)
{
	const struct op_mapping *mapping =
		op_address_space_find(space, (pc & ~(uint64_t)OP_ARM_THUMB_BIT) - 1);

	if (!mapping)
		return false;
	const struct op_arm_layout layout = op_arm_layout_at(mapping, pc, true);

	return layout.follows_call || layout.kind == OP_ARM_LAYOUT_SIGNAL;
}

/* Tries @rule, or @layout if that is NULL. @frame stays as it is unless the caller is credible. */
static enum op_step attempt(struct op_native_frame *frame, const struct op_address_space *space,
			    const struct op_unwind_rule *rule, const struct op_arm_layout *layout)
{
	struct op_native_frame next = *frame;
	const enum op_step step =
		rule ? op_step_by_rule(&next, rule) : step_by_layout(&next, layout);

	frame->needed_up_to = next.needed_up_to;
	if (step != OP_STEP_CALLER || !can_be_returned_to(space, next.registers.pc))
		return OP_STEP_FAILED;
	*frame = next;
	return step;
}

enum op_step op_arm_step(struct op_native_frame *frame, const struct op_address_space *space,
			 const struct op_unwind_rule *rule, const struct op_arm_layout *layout)
{
	const bool is_certain = layout->kind == OP_ARM_LAYOUT_CERTAIN;
	const bool has_layout = is_certain || layout->kind == OP_ARM_LAYOUT_PAST_CALL;

	if (layout->kind == OP_ARM_LAYOUT_SIGNAL)
		return op_step_by_saved_registers(frame, layout->stack_pointer.offset);
	if (layout->kind == OP_ARM_LAYOUT_OUTERMOST || rule->kind == OP_RULE_OUTERMOST)
		return OP_STEP_END;
	/* LLVM's DWARF rules for ARM leave out the epilogues, so the code is trusted first. */
	if (rule->kind == OP_RULE_FRAME && !(is_certain && frame->pc_is_exact))
		return attempt(frame, space, rule, NULL);
	if (has_layout)
		return attempt(frame, space, NULL, layout);
	/* The code at an entry point never returns, unlike a function that happens to follow it. */
	return rule->kind == OP_RULE_NEAR_ENTRY && layout->kind == OP_ARM_LAYOUT_UNKNOWN ?
		       OP_STEP_END :
		       OP_STEP_FAILED;
}
