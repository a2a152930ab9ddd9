// SPDX-License-Identifier: GPL-2.0-or-later
/* Decodes RV64GC. The vector extension's instructions are passed over. */
#include "libcollect/unwind/bit_fields.h"
#include "libcollect/unwind/instruction.h"

enum { ZERO = 0, RA = 1, SP = 2, S0 = 8 };

static enum op_role role_of(uint32_t reg)
{
	switch (reg) {
	case RA:
		return OP_LINK;
	case SP:
		return OP_SP;
	case S0:
		return OP_FP;
	default:
		return OP_OTHER;
	}
}

static void add_effect(struct op_decoded *instruction, enum op_effect_kind kind, uint32_t reg,
		       uint32_t base, int64_t offset)
{
	op_add_effect(instruction, kind, role_of(reg), role_of(base), offset);
}

static void clobber(struct op_decoded *instruction, uint32_t reg)
{
	add_effect(instruction, OP_EFFECT_SET, reg, ZERO, 0);
}

/* Another link register than ra serves the routines of -msave-restore, which change the stack. */
static enum op_flow flow_of_jump(uint32_t link, enum op_flow jump, enum op_flow call)
{
	if (link == ZERO)
		return jump;
	return link == RA ? call : OP_FLOW_STOP;
}

static enum op_flow flow_of_indirect_jump(uint32_t link, uint32_t base)
{
	enum { T1 = 6, T3 = 28 };

	if (link == T1 && base == T3) /* a PLT stub */
		return OP_FLOW_TAIL_CALL;
	return flow_of_jump(link, base == RA ? OP_FLOW_RETURN : OP_FLOW_INDIRECT_JUMP,
			    OP_FLOW_INDIRECT_CALL);
}

static void decode_full(struct op_decoded *instruction, uint32_t word)
{
	enum { DOUBLEWORD = 3, ADDI = 0 };
	const uint32_t reg = op_bits(word, 7, 5), base = op_bits(word, 15, 5);
	const uint32_t function = op_bits(word, 12, 3);

	switch (op_bits(word, 0, 7)) {
	case 0x03: /* loads */
		add_effect(instruction, OP_EFFECT_LOAD, reg, function == DOUBLEWORD ? base : ZERO,
			   op_signed_bits(word, 20, 12));
		break;
	case 0x23: /* stores */
		add_effect(instruction, OP_EFFECT_STORE,
			   function == DOUBLEWORD ? op_bits(word, 20, 5) : ZERO, base,
			   op_signed_bits(word, 25, 7) * 32 + (int32_t)reg);
		break;
	case 0x13: /* arithmetic with an immediate */
		add_effect(instruction, OP_EFFECT_SET, reg, function == ADDI ? base : ZERO,
			   op_signed_bits(word, 20, 12));
		break;
	case 0x63:
		instruction->flow = OP_FLOW_BRANCH;
		instruction->target =
			op_signed_bits(word, 31, 1) * 4096 + (int32_t)(op_bits(word, 7, 1) << 11 |
								       op_bits(word, 25, 6) << 5 |
								       op_bits(word, 8, 4) << 1);
		break;
	case 0x6f: /* jal */
		instruction->flow = flow_of_jump(reg, OP_FLOW_JUMP, OP_FLOW_CALL);
		instruction->target =
			op_signed_bits(word, 31, 1) * (1 << 20) +
			(int32_t)(op_bits(word, 12, 8) << 12 | op_bits(word, 20, 1) << 11 |
				  op_bits(word, 21, 10) << 1);
		break;
	case 0x67: /* jalr */
		instruction->flow = flow_of_indirect_jump(reg, base);
		break;
	case 0x73: /* ecall, ebreak, unimp, and access to control registers */
		if (word == 0x00100073 || word == 0xc0001073)
			instruction->flow = OP_FLOW_STOP;
		clobber(instruction, reg);
		break;
	case 0x53: /* floating point, of which comparisons, conversions and moves give integers */
		if (op_bits(word, 31, 1) && !op_bits(word, 28, 1))
			clobber(instruction, reg);
		break;
	case 0x17: /* auipc */
	case 0x37: /* lui */
	case 0x1b: /* the rest of the integer arithmetic */
	case 0x33:
	case 0x3b:
	case 0x2f: /* atomics */
		clobber(instruction, reg);
		break;
	default:
		if (op_bits(word, 0, 5) == 0x1f) /* longer instructions */
			instruction->flow = OP_FLOW_STOP;
	}
}

/* A compressed instruction's immediate is scattered. @places gives the bit for each of 12 to 2. */
static int32_t gather(uint32_t half, const char places[static 11], bool is_signed)
{
	int32_t value = 0;

	for (unsigned int i = 0; i < 11; i++) {
		if (places[i] != '.' && op_bits(half, 12 - i, 1)) {
			const int place = places[i] - (places[i] >= 'a' ? 'a' - 10 : '0');

			value += i == 0 && is_signed ? -(1 << place) : 1 << place;
		}
	}
	return value;
}

/* These are c.jr, c.mv, c.ebreak, c.jalr and c.add. */
static void decode_register_pair(struct op_decoded *instruction, uint32_t half)
{
	const uint32_t reg = op_bits(half, 7, 5), source = op_bits(half, 2, 5);
	const bool second_form = op_bits(half, 12, 1);

	if (source != ZERO)
		add_effect(instruction, OP_EFFECT_SET, reg, second_form ? ZERO : source, 0);
	else if (reg == ZERO)
		instruction->flow = OP_FLOW_STOP;
	else
		instruction->flow = flow_of_indirect_jump(second_form ? RA : ZERO, reg);
}

static void decode_compressed(struct op_decoded *instruction, uint32_t half)
{
	const uint32_t reg = op_bits(half, 7, 5);
	/* A field of three bits names one of x8 to x15. */
	const uint32_t low = S0 + op_bits(half, 2, 3), high = S0 + op_bits(half, 7, 3);

	/* The cases are in octal: the quadrant, and then the function. */
	switch (op_bits(half, 0, 2) << 3 | half >> 13) {
	case 000: /* c.addi4spn, or zeros */
		if (!half)
			instruction->flow = OP_FLOW_STOP;
		add_effect(instruction, OP_EFFECT_SET, low, SP, gather(half, "54987623...", false));
		break;
	case 002: /* c.lw */
		clobber(instruction, low);
		break;
	case 003: /* c.ld */
	case 007: /* c.sd */
		add_effect(instruction, half >> 15 ? OP_EFFECT_STORE : OP_EFFECT_LOAD, low, high,
			   gather(half, "543...76...", false));
		break;
	case 010: /* c.addi */
		add_effect(instruction, OP_EFFECT_SET, reg, reg, gather(half, "5.....43210", true));
		break;
	case 013: /* c.addi16sp, c.lui */
		add_effect(instruction, OP_EFFECT_SET, reg, reg == SP ? SP : ZERO,
			   gather(half, "9.....46875", true));
		break;
	case 011: /* c.addiw */
	case 012: /* c.li */
	case 020: /* c.slli */
	case 022: /* c.lwsp */
		clobber(instruction, reg);
		break;
	case 014: /* arithmetic */
		clobber(instruction, high);
		break;
	case 015: /* c.j */
		instruction->flow = OP_FLOW_JUMP;
		instruction->target = gather(half, "b498a673215", true);
		break;
	case 016: /* c.beqz */
	case 017: /* c.bnez */
		instruction->flow = OP_FLOW_BRANCH;
		instruction->target = gather(half, "843...76215", true);
		break;
	case 023: /* c.ldsp */
		add_effect(instruction, OP_EFFECT_LOAD, reg, SP,
			   gather(half, "5.....43876", false));
		break;
	case 024:
		decode_register_pair(instruction, half);
		break;
	case 027: /* c.sdsp */
		add_effect(instruction, OP_EFFECT_STORE, op_bits(half, 2, 5), SP,
			   gather(half, "543876.....", false));
		break;
	default:
		break;
	}
}

void op_decode_riscv64(struct op_cursor code, struct op_decoded *ret)
{
	const uint32_t half = op_cursor_u16(&code);

	*ret = (struct op_decoded){ .length = op_bits(half, 0, 2) == 3 ? 4 : 2,
				    .flow = OP_FLOW_NEXT };
	if (ret->length == 2)
		decode_compressed(ret, half);
	else
		decode_full(ret, (uint32_t)op_cursor_u16(&code) << 16 | half);
	if (code.failed)
		ret->flow = OP_FLOW_STOP;
}
