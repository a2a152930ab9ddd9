// SPDX-License-Identifier: GPL-2.0-or-later
/* Where a frame of 32-bit ARM code keeps its caller's registers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum op_arm_value_kind {
	OP_ARM_VALUE_UNKNOWN,
	OP_ARM_VALUE_SUM, /* the register `base` plus `offset` */
	OP_ARM_VALUE_LOADED, /* the word at that address */
};

struct op_arm_value {
	int32_t offset;
	uint8_t kind; /* enum op_arm_value_kind */
	uint8_t base;
};

enum op_arm_layout_kind {
	OP_ARM_LAYOUT_UNREADABLE, /* the code could not be read */
	OP_ARM_LAYOUT_UNKNOWN,
	OP_ARM_LAYOUT_UNKNOWN_SET, /* the code could as well be ARM as Thumb */
	/* It comes from the tables, or from a way to the return that passes no call. */
	OP_ARM_LAYOUT_CERTAIN,
	OP_ARM_LAYOUT_PAST_CALL,
	/* The code returns from a signal handler. `stack_pointer` locates the saved registers. */
	OP_ARM_LAYOUT_SIGNAL,
	OP_ARM_LAYOUT_OUTERMOST,
};

struct op_arm_layout {
	uint8_t kind; /* enum op_arm_layout_kind */
	bool follows_call; /* is set only for a return address */
	bool lacks_table; /* the layout is unknown, and the tables have no entry here */
	/* These are the caller's values, in terms of the frame's own registers. */
	struct op_arm_value stack_pointer, return_address;
	struct op_arm_value frame_pointer, thumb_frame_pointer;
};
