// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/unwind/bit_fields.h"
#include "libcollect/unwind/instruction.h"

enum { INSTRUCTION_BYTES = 4, WORD_BYTES = 8 };

/* Register 31 is the stack pointer in an address or an addition, and elsewhere reads as zero. */
static enum op_role role_at(uint32_t word, unsigned int lowest, bool may_be_sp)
{
	switch (op_bits(word, lowest, 5)) {
	case 29:
		return OP_FP;
	case 30:
		return OP_LINK;
	case 31:
		return may_be_sp ? OP_SP : OP_OTHER;
	default:
		return OP_OTHER;
	}
}

static enum op_flow decode_flow(uint32_t word, int64_t *target)
{
	if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
		*target = (int64_t)op_signed_bits(word, 0, 26) * INSTRUCTION_BYTES;
		return word >> 31 ? OP_FLOW_CALL : OP_FLOW_JUMP;
	}
	if (word >> 24 == 0x54 || (word & 0x7e000000) == 0x34000000) { /* b.cond, cbz, cbnz */
		*target = (int64_t)op_signed_bits(word, 5, 19) * INSTRUCTION_BYTES;
		return OP_FLOW_BRANCH;
	}
	if ((word & 0x7e000000) == 0x36000000) { /* tbz, tbnz */
		*target = (int64_t)op_signed_bits(word, 5, 14) * INSTRUCTION_BYTES;
		return OP_FLOW_BRANCH;
	}
	if (word == 0xd65f03c0 || (word & ~0x400U) == 0xd65f0bff) /* ret, retaa, retab */
		return OP_FLOW_RETURN;
	if ((word & 0xfeff0000) == 0xd61f0000) /* br, with or without a signature */
		return OP_FLOW_INDIRECT_JUMP;
	if ((word & 0xfeff0000) == 0xd63f0000) /* blr, likewise */
		return OP_FLOW_INDIRECT_CALL;
	/* These are the other branches to a register, the traps other than svc, and udf. */
	if (word >> 25 == 0x6b || (word >> 24 == 0xd4 && word != 0xd4000001) || !(word >> 16))
		return OP_FLOW_STOP;
	return OP_FLOW_NEXT;
}

enum indexing { AT_OFFSET, POST_INDEXED, PRE_INDEXED = 3 };

/* Adds a load or a store of @count general registers of 64 bits; of others, @count is 0. */
static void add_transfer(struct op_decoded *instruction, uint32_t word, unsigned int count,
			 int64_t offset, uint32_t indexing)
{
	const enum op_role base = role_at(word, 5, true);

	for (unsigned int i = 0; i < count; i++)
		op_add_effect(instruction, op_bits(word, 22, 1) ? OP_EFFECT_LOAD : OP_EFFECT_STORE,
			      role_at(word, i ? 10 : 0, false), base,
			      (indexing == POST_INDEXED ? 0 : offset) + (int64_t)i * WORD_BYTES);
	if (indexing == POST_INDEXED || indexing == PRE_INDEXED)
		op_add_effect(instruction, OP_EFFECT_SET, base, base, offset);
}

static void add_effects(struct op_decoded *instruction, uint32_t word)
{
	const bool is_vector = op_bits(word, 26, 1);
	const uint32_t size = word >> 30;

	if ((word & 0xbf800000) == 0x91000000) { /* add or sub, with an immediate */
		const int64_t amount = (int64_t)op_bits(word, 10, 12) << 12 * op_bits(word, 22, 1);

		op_add_effect(instruction, OP_EFFECT_SET, role_at(word, 0, true),
			      role_at(word, 5, true), op_bits(word, 30, 1) ? -amount : amount);
	} else if ((word & 0x3a000000) == 0x28000000) { /* ldp, stp */
		add_transfer(instruction, word, !is_vector && size == 2 ? 2 : 0,
			     (int64_t)op_signed_bits(word, 15, 7) *
				     (4 << (is_vector ? size : size / 2)),
			     op_bits(word, 23, 2));
	} else if ((word & 0x3b200000) == 0x38000000) { /* ldr, str, with a signed offset */
		add_transfer(instruction, word, !is_vector && size == 3 && !op_bits(word, 23, 1),
			     op_signed_bits(word, 12, 9), op_bits(word, 10, 2));
	} else if ((word & 0xff800000) == 0xf9000000) { /* ldr, str, with a scaled offset */
		add_transfer(instruction, word, 1, (int64_t)op_bits(word, 10, 12) * WORD_BYTES,
			     AT_OFFSET);
	} else if ((word & 0xbfe00000) == 0x8b200000 || /* add or sub, with an extended register */
		   (word & 0xffa0f800) == 0x04205000 || /* SVE's addvl and addpl */
		   ((word & 0x9f800000) == 0x92000000 &&
		    op_bits(word, 29, 2) != 3)) { /* and, orr */
		op_add_effect(instruction, OP_EFFECT_SET, role_at(word, 0, true), OP_OTHER, 0);
	} else if ((word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000) {
		/* The rest of the integer arithmetic cannot write to the stack pointer. */
		op_add_effect(instruction, OP_EFFECT_SET, role_at(word, 0, false), OP_OTHER, 0);
	}
}

void op_decode_arm64(struct op_cursor code, struct op_decoded *ret)
{
	const uint32_t word = op_cursor_u32(&code);

	ret->length = INSTRUCTION_BYTES;
	ret->target = 0;
	ret->flow = decode_flow(word, &ret->target);
	ret->effect_count = 0;
	if (ret->flow == OP_FLOW_NEXT)
		add_effects(ret, word);
}
