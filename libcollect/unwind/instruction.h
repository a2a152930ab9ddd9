// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Decodes just enough of a machine instruction to follow a function's frame: its length, where
 * control goes next, and what it does to the three registers that locate a frame.
 */
#pragma once

#include "libutil/cursor.h"

enum { OP_MAX_INSTRUCTION_BYTES = 15 };

/** The stack pointer, the frame pointer, the link register, and any register besides. */
enum op_role { OP_SP, OP_FP, OP_LINK, OP_OTHER };

enum op_flow {
	OP_FLOW_STOP, /* a trap, or an instruction that the decoder does not know */
	OP_FLOW_NEXT,
	OP_FLOW_BRANCH, /* to `target` or to the next instruction */
	OP_FLOW_JUMP,
	OP_FLOW_INDIRECT_JUMP,
	OP_FLOW_CALL,
	OP_FLOW_INDIRECT_CALL,
	OP_FLOW_RETURN,
	OP_FLOW_TAIL_CALL, /* a jump through the GOT, which leaves the function as a return does */
};

enum op_effect_kind {
	OP_EFFECT_SET, /* reg = base + offset */
	OP_EFFECT_LOAD, /* reg = the word at base + offset */
	OP_EFFECT_STORE, /* the word at base + offset = reg */
};

struct op_effect {
	enum op_effect_kind kind;
	enum op_role reg, base;
	int64_t offset;
};

struct op_decoded {
	size_t length;
	enum op_flow flow;
	int64_t target; /* of a direct branch, jump or call, from the instruction's first byte */
	/*
	 * The effects happen in this order. A call's and a return's use of the stack is left out.
	 */
	struct op_effect effects[3];
	size_t effect_count;
};

static inline void op_add_effect(struct op_decoded *instruction, enum op_effect_kind kind,
				 enum op_role reg, enum op_role base, int64_t offset)
{
	instruction->effects[instruction->effect_count++] =
		(struct op_effect){ kind, reg, base, offset };
}

/* These decode the first instruction in @code. One that is cut short is an OP_FLOW_STOP. */
void op_decode_x86_64(struct op_cursor code, struct op_decoded *ret);
void op_decode_i386(struct op_cursor code, struct op_decoded *ret);
void op_decode_arm64(struct op_cursor code, struct op_decoded *ret);
void op_decode_riscv64(struct op_cursor code, struct op_decoded *ret);
