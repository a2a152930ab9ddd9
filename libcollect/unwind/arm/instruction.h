// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Decodes 32-bit ARM's two instruction sets, ARM and Thumb. As in a return address, bit 0 of an
 * address is set for Thumb code. The other architectures' decoders follow three registers, which is
 * too few here: there are two frame pointers, and almost any instruction may be conditional.
 */
#pragma once

#include "libutil/cursor.h"

enum op_arm_register {
	OP_ARM_THUMB_FP = 7,
	OP_ARM_FP = 11,
	OP_ARM_IP,
	OP_ARM_SP,
	OP_ARM_LR,
	OP_ARM_PC,
	OP_ARM_REGISTERS,
};

enum { OP_ARM_THUMB_BIT = 1, OP_ARM_WORD_BYTES = 4 };

/** The condition that always holds. Any other has an opposite, which differs from it in bit 0. */
enum { OP_ARM_ALWAYS = 14 };

enum op_arm_flow {
	OP_ARM_NEXT,
	OP_ARM_STOP, /* a trap, or an instruction that the decoder does not know */
	OP_ARM_JUMP, /* to `target` */
	OP_ARM_BRANCH, /* to `target` or to the next instruction, by a register's value */
	OP_ARM_CALL,
	OP_ARM_RETURN, /* to what the operation puts in the pc */
	OP_ARM_TAIL_CALL, /* the jump of a PLT stub or of a linker's veneer */
	OP_ARM_DISPATCH, /* an indirect jump in a form that compilers use only within a function */
	OP_ARM_INDIRECT_JUMP, /* either a tail call or a jump within the function */
	OP_ARM_BYTE_TABLE, /* a jump by a table of distances, which follows the instruction */
	OP_ARM_HALFWORD_TABLE,
};

enum op_arm_operation_kind {
	OP_ARM_ADD, /* the register gets `base` plus `offset` */
	OP_ARM_LOAD, /* the registers get the words from that address upwards */
	OP_ARM_STORE,
};

/** What an instruction does to the registers and the stack. Zeroed, it does nothing. */
struct op_arm_operation {
	enum op_arm_operation_kind kind;
	uint8_t base, count;
	uint8_t registers[OP_ARM_REGISTERS];
	int32_t offset;
	int32_t writeback; /* is added to `base` afterwards */
	uint16_t clobbered; /* a bit for each register that gets some other value */
};

struct op_arm_instruction {
	uint8_t length;
	uint8_t condition;
	uint8_t if_then; /* the low byte of Thumb's IT, with the next ones' conditions; or 0 */
	enum op_arm_flow flow;
	uint32_t target;
	uint32_t literal; /* the address of the data among the code that it refers to, or 0 */
	struct op_arm_operation operation;
};

/** Decode the instruction at @address, whose bytes start @code. One cut short is an OP_ARM_STOP. */
void op_arm_decode(struct op_cursor code, uint32_t address, struct op_arm_instruction *ret);

/** An operation that pops the registers in @mask, lowest first. */
struct op_arm_operation op_arm_pop(uint32_t mask);

static inline struct op_arm_operation op_arm_add(uint32_t reg, uint32_t base, int32_t offset)
{
	return (struct op_arm_operation){ .kind = OP_ARM_ADD,
					  .base = (uint8_t)base,
					  .count = 1,
					  .registers = { (uint8_t)reg },
					  .offset = offset };
}

bool op_arm_changes_sp(const struct op_arm_operation *operation);
