// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A rule says how to get from a frame to its caller's at one address, as a row of .eh_frame does.
 * The CFA (canonical frame address) is the value that the stack pointer had before the call.
 */
#pragma once

#include "libcollect/unwind/frame.h"

/** One operation of a DWARF expression. */
struct op_dwarf_operation {
	uint64_t opcode, first, second;
};

enum op_value_kind {
	OP_VALUE_SAME, /* the register still holds the caller's value */
	OP_VALUE_SAVED, /* the value is on the stack, at the CFA plus `offset` */
	OP_VALUE_REGISTER, /* the value is the register `source` plus `offset` */
	OP_VALUE_SAVED_AT, /* the value is on the stack, where the expression says */
	OP_VALUE_COMPUTED, /* the value is what the expression gives */
};

/** How to recover one of the caller's values: a register, the CFA or the return address. */
struct op_value_rule {
	uint8_t kind; /* enum op_value_kind */
	uint8_t target; /* the register that gets the value */
	uint8_t source;
	uint8_t operation_count;
	int32_t offset;
	const struct op_dwarf_operation *operations;
};

enum op_rule_kind {
	OP_RULE_NONE, /* there is no usable call frame information */
	OP_RULE_UNREAD, /* the image's rules are not in memory, so the stack is cut here */
	OP_RULE_FRAME,
	OP_RULE_SIGNAL_FRAME, /* a signal interrupted the next frame, which made no call */
	OP_RULE_OUTERMOST,
	OP_RULE_NEAR_ENTRY, /* there is no rule, and the image's entry point is just before */
	OP_RULE_STUB, /* the address is in a PLT stub, which has no frame */
	OP_RULE_VDSO, /* the address is in a vdso that has no rule for it, as on arm64 */
};

struct op_unwind_rule {
	enum op_rule_kind kind;
	struct op_value_rule cfa, return_address;
	/* The registers that the function has changed. Only the first `count` are allocated. */
	size_t count;
	struct op_value_rule registers[OP_MAX_REGISTERS];
};

/** Replace @frame by its caller's, with an OP_RULE_FRAME or OP_RULE_SIGNAL_FRAME @rule. */
enum op_step op_step_by_rule(struct op_native_frame *frame, const struct op_unwind_rule *rule);
