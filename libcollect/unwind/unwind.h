// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds a sample's callers from its registers and a copy of its stack. */
#pragma once

#include "libcollect/maps/address_space.h"
#include "libcollect/options.h"
#include "libcollect/unwind/arm/layout.h"
#include "libcollect/unwind/frame.h"

/** Is there an unwinder in this build, for this machine? */
bool op_can_unwind(void);

/** Should a recording copy stacks, rather than follow frame pointers? */
static inline bool op_wants_unwinding(const struct op_recorder_options *options)
{
	return options->stack_depth && options->unwind != OP_UNWIND_FP && op_can_unwind();
}

/**
 * A walk over a stack, from the innermost frame outwards. Between two steps, `frame` has the pc,
 * the stack pointer and the frame pointer, and `mapping` says whose code the pc is in.
 */
struct op_unwind_cursor {
	const struct op_address_space *space;
	struct op_native_frame frame;
	/* An address in the frame's current instruction, which in a caller is the call. */
	uint64_t address;
	const struct op_mapping *mapping; /* NULL if the address is in no code */
	const struct op_mapping *callee; /* that of the previous frame; NULL in the innermost */
	const struct op_unwind_rule *rule; /* valid until any cursor moves */
	struct op_layout layout; /* set only if the rule does not give the caller */
	struct op_arm_layout arm_layout; /* takes the place of `layout` on 32-bit ARM */
};

/** Put @cursor at the sampled frame. @state's architecture must be known. */
void op_unwind_cursor_start(struct op_unwind_cursor *cursor, const struct op_address_space *space,
			    const struct op_user_state *state);

/** Move to the next frame out. The cursor must have a mapping. */
enum op_step op_unwind_cursor_step(struct op_unwind_cursor *cursor);

/** Follows a walk, and may lead it through code that only a language runtime understands. */
struct op_unwind_guide {
	/**
	 * Called at each frame. Return false to leave the step to the unwinder. Otherwise change
	 * `cursor->frame` as a step would, and set *@ret.
	 */
	bool (*step)(struct op_unwind_guide *guide, struct op_unwind_cursor *cursor,
		     enum op_step *ret);
};

/**
 * Append the pc and the return addresses to @frames, which hold *@depth, up to @limit in all. An
 * address that a signal interrupted is given plus one, as if it were a return address. Returns true
 * if the outermost frame was reached. No frame is guessed.
 *
 * *@needed_up_to gets the address that the copy of the stack should have reached, or else 0.
 * @guide may be NULL.
 */
bool op_unwind(const struct op_address_space *space, const struct op_user_state *state,
	       struct op_unwind_guide *guide, uint64_t *frames, uint32_t limit, uint32_t *depth,
	       uint64_t *needed_up_to);
