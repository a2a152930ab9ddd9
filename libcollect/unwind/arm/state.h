// SPDX-License-Identifier: GPL-2.0-or-later
/* The registers and the stack after some instructions, in terms of the registers before them. */
#pragma once

#include "libcollect/unwind/arm/instruction.h"
#include "libcollect/unwind/arm/layout.h"

struct op_arm_state {
	struct op_arm_value registers[OP_ARM_REGISTERS];
	/* The highest that the stack pointer has been. What the sample holds below it is dead. */
	struct op_arm_value highest_sp;
	struct op_arm_stored {
		struct op_arm_value address, value;
	} stored[8];
	uint8_t stored_count;
};

static inline bool op_arm_same_value(struct op_arm_value a, struct op_arm_value b)
{
	return a.kind == b.kind && a.base == b.base && a.offset == b.offset;
}

/** In a caller, only the stack pointer and the frame pointers are known. */
struct op_arm_state op_arm_first_state(bool is_caller);

void op_arm_apply(struct op_arm_state *state, const struct op_arm_operation *operation);

/** The same for an operation that may or may not happen, and leaves the stack pointer alone. */
void op_arm_apply_perhaps(struct op_arm_state *state, const struct op_arm_operation *operation);

/** Forget the registers that a callee is free to change. */
void op_arm_pass_call(struct op_arm_state *state);

/** Has the link register been loaded from a part of the stack that is now popped? */
bool op_arm_has_popped_link(const struct op_arm_state *state);

/** Fill in @ret's values for a return to the address in @reg. False if they make no sense. */
bool op_arm_return_to(const struct op_arm_state *state, enum op_arm_register reg,
		      struct op_arm_layout *ret);
