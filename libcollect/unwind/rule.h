// SPDX-License-Identifier: GPL-2.0-or-later
/* How to get from a frame to its caller's, at one address: a row of .eh_frame, ready to apply. */
#pragma once

#include "libcollect/user_state.h"

/** One operation of a DWARF expression. */
struct op_dwarf_step {
	uint64_t opcode, first, second;
};

enum op_recipe_kind {
	OP_RECIPE_SAME,
	OP_RECIPE_SAVED, /* it is on the stack, at the CFA plus `offset` */
	OP_RECIPE_REGISTER, /* it is the register `source` plus `offset` */
	OP_RECIPE_SAVED_AT, /* it is on the stack, where the expression says */
	OP_RECIPE_COMPUTED, /* it is what the expression gives */
};

/** Where a value of the caller's is. */
struct op_recipe {
	uint8_t kind, target, source, step_count;
	int32_t offset;
	const struct op_dwarf_step *steps;
};

enum op_rule_kind {
	OP_RULE_NONE, /* there is no usable information: only a frame pointer can help */
	OP_RULE_FRAME,
	OP_RULE_SIGNAL_FRAME, /* the "caller" was interrupted, and made no call */
	OP_RULE_GO_FRAME, /* it gives the CFA and the return address, and no saved register */
	OP_RULE_OUTERMOST,
	OP_RULE_STUB, /* in a PLT stub, which has no frame */
	OP_RULE_VDSO, /* in a vdso without information, as on arm64 */
};

struct op_unwind_rule {
	enum op_rule_kind kind;
	struct op_recipe cfa, return_address;
	size_t count;
	struct op_recipe registers[OP_REGISTER_COUNT]; /* those that differ; only `count` exist */
};

/** Work out @recipe, other than OP_RECIPE_SAME, from a frame's @registers and its @cfa. */
bool op_recipe_apply(const struct op_recipe *recipe, const struct op_user_state *state,
		     const struct op_registers *registers, uint64_t cfa, uint64_t *ret);
