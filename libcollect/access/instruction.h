// SPDX-License-Identifier: GPL-2.0-or-later
/* What one x86-64 instruction does with memory and with the flow of control. Zydis decodes it. */
#pragma once

#include "libcollect/access.h"
#include "libcollect/user_state.h"
#include "libutil/cursor.h"

/** Registers have their DWARF numbers, from 0 to 15, or else one of these. */
enum { OP_X86_NO_REGISTER = -1, OP_X86_NEXT_PC = -2 };

/** How to get an instruction's data address from the registers as it left them. */
struct op_access_rule {
	enum op_access access;
	/* The rest is set only if op_access_has_address(). */
	int8_t base, index;
	uint8_t scale;
	uint8_t leeway; /* as a sample's `data_leeway` */
	bool is_32_bit;
	int64_t displacement;
};

static inline bool op_access_has_address(enum op_access access)
{
	return access >= OP_ACCESS_READ && access <= OP_ACCESS_READ_WRITE;
}

uint64_t op_access_address(const struct op_access_rule *rule, const struct op_registers *after);

/** Where an instruction's result comes from, as far as that matters to a jump through it. */
enum op_x86_result {
	OP_X86_OTHER,
	OP_X86_SUM, /* an addition or a subtraction */
	OP_X86_COPY, /* the register `source` */
	OP_X86_ADDRESS, /* `constant`, which is relative to the pc */
	OP_X86_IMMEDIATE, /* `constant` */
};

struct op_x86_instruction {
	uint8_t len;
	bool falls_through; /* false for a call too, since a return runs before the next one */
	bool is_branch_target; /* endbr64 */
	bool is_interruptible; /* a sample at it may be from the middle of its own work */
	bool has_target; /* it is a direct jump or call, to `target` */
	uint64_t target;
	int8_t jump_register; /* that of `jmp *%register` */

	uint16_t written; /* a bit for each register that it may change */
	enum op_x86_result result;
	int8_t source;
	uint64_t constant;

	struct op_access_rule rule;
};

/** Decode the instruction that starts @code, at @address. False if it is none that is known. */
bool op_x86_decode(struct op_cursor code, uint64_t address, struct op_x86_instruction *ret);
