// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A layout does for code without call frame information what a rule does for other code. It comes
 * from the instructions or from Go's table of functions, and knows only the registers of op_role.
 */
#pragma once

#include "libcollect/unwind/instruction.h"

/** A register plus an offset, or the word at that address. It is unknown if `base` is OP_OTHER. */
struct op_value {
	int32_t offset;
	uint16_t base; /* enum op_role */
	uint16_t is_loaded; /* this is as wide as it takes to leave no padding */
};

enum op_layout_kind {
	OP_LAYOUT_UNKNOWN,
	OP_LAYOUT_CERTAIN,
	/* The way to the return passes a call, which might never come back. */
	OP_LAYOUT_PAST_CALL,
	/* So it does, and the stack would not be aligned at that call. */
	OP_LAYOUT_DOUBTFUL,
	/* No way at all leads from the entry in question to this code. */
	OP_LAYOUT_UNREACHABLE,
	/* The code takes down a frame record, but its caller's stack pointer is not known. */
	OP_LAYOUT_RECORD,
	/* The code only jumps on through a register, as the handlers of an interpreter do. */
	OP_LAYOUT_DISPATCH,
	/* The code returns from a signal handler. `stack_pointer` locates the saved registers. */
	OP_LAYOUT_SIGNAL,
	OP_LAYOUT_OUTERMOST,
	OP_LAYOUT_GO,
	/* Go's runtime made the call look as if an interrupted instruction had made it. */
	OP_LAYOUT_GO_INJECTED,
	/* The function runs its callees on another stack. It starts `entry_distance` bytes back. */
	OP_LAYOUT_GO_SWITCH,
	/* The function has left its goroutine, which may be running elsewhere by now. */
	OP_LAYOUT_GO_DETACHED,
};

struct op_layout {
	enum op_layout_kind kind;
	uint32_t entry_distance;
	/* These are the caller's values, in terms of the frame's own registers. */
	struct op_value stack_pointer, frame_pointer, return_address;
};

static inline struct op_value op_value_of(enum op_role base, int32_t offset)
{
	return (struct op_value){ .base = (uint16_t)base, .offset = offset };
}

static inline struct op_value op_value_at(enum op_role base, int32_t offset)
{
	return (struct op_value){ .base = (uint16_t)base, .offset = offset, .is_loaded = true };
}

static inline bool op_same_value(struct op_value a, struct op_value b)
{
	return a.base == b.base && a.offset == b.offset && a.is_loaded == b.is_loaded;
}
