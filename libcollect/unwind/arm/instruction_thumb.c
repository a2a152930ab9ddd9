// SPDX-License-Identifier: GPL-2.0-or-later
/* Decodes the Thumb instruction set, which is also called T32. */
#include "libcollect/unwind/arm/encoding.h"

enum { PUSH = 0x092d0000, LOAD_MULTIPLE = 0x00900000, STORE_MULTIPLE = 0x00800000 };
enum { WRITES_BACK = 0x00200000 };

static void jump(struct op_arm_instruction *instruction, enum op_arm_flow flow, int32_t halfwords)
{
	instruction->flow = flow;
	instruction->target += (uint32_t)halfwords * 2;
}

/* ---- Instructions of 16 bits ---- */

static void transfer_word(struct op_arm_instruction *instruction, uint32_t half, uint32_t reg,
			  uint32_t base, uint32_t words)
{
	const struct op_arm_addressing addressing = { .base = base,
						      .offset =
							      (int32_t)words * OP_ARM_WORD_BYTES };

	op_arm_decode_transfer(instruction, op_bits(half, 11, 1), addressing, &reg, 1);
}

/* These take two registers. The second half of them can name any of the sixteen. */
static void decode_register_pair(struct op_arm_instruction *instruction, uint32_t half)
{
	enum { TST = 8, CMP = 10, CMN = 11 };
	const uint32_t opcode = op_bits(half, 6, 4), source = op_bits(half, 3, 4);
	const uint32_t reg = op_bits(half, 7, 1) << 3 | op_bits(half, 0, 3);

	if (!op_bits(half, 10, 1)) {
		if (opcode != TST && opcode != CMP && opcode != CMN)
			op_arm_clobber(instruction, op_bits(half, 0, 3));
	} else if (half >> 8 == 0x44) { /* add */
		op_arm_clobber(instruction, reg);
		instruction->flow = reg == OP_ARM_PC ? OP_ARM_STOP : OP_ARM_NEXT;
	} else if (half >> 8 == 0x46) { /* mov */
		op_arm_decode_add(instruction, reg, source, 0);
	} else if (half >> 8 == 0x47 && op_bits(half, 0, 3)) {
		instruction->flow = OP_ARM_STOP;
	} else if (half >> 7 == 0x4700 >> 7) { /* bx */
		op_arm_decode_exchange(instruction, source);
	} else if (half >> 7 == 0x4780 >> 7) { /* blx */
		instruction->flow = OP_ARM_CALL;
	}
}

static void decode_miscellaneous(struct op_arm_instruction *instruction, uint32_t half)
{
	const uint32_t low_registers = op_bits(half, 0, 8), extra = op_bits(half, 8, 1);

	if (half >> 8 == 0xb0) { /* add sp, sub sp */
		op_arm_decode_add(instruction, OP_ARM_SP, OP_ARM_SP,
				  (int32_t)op_bits(half, 0, 7) * (op_bits(half, 7, 1) ? -4 : 4));
	} else if ((half & 0xf500) == 0xb100) { /* cbz, cbnz */
		jump(instruction, OP_ARM_BRANCH,
		     (int32_t)(op_bits(half, 9, 1) << 5 | op_bits(half, 3, 5)));
	} else if ((half & 0xf700) == 0xb200) { /* extensions and reversals */
		op_arm_clobber(instruction, op_bits(half, 0, 3));
	} else if ((half & 0xfe00) == 0xb400) { /* push */
		op_arm_decode_multiple(instruction, PUSH | extra << OP_ARM_LR | low_registers);
	} else if ((half & 0xfe00) == 0xbc00) { /* pop */
		instruction->operation = op_arm_pop(extra << OP_ARM_PC | low_registers);
		instruction->flow = extra ? OP_ARM_RETURN : OP_ARM_NEXT;
	} else if (half >> 8 == 0xbf) { /* it, or else a hint */
		instruction->if_then = op_bits(half, 0, 4) ? (uint8_t)half : 0;
	} else {
		instruction->flow = OP_ARM_STOP;
	}
}

static void decode_conditional_branch(struct op_arm_instruction *instruction, uint32_t half)
{
	const uint32_t condition = op_bits(half, 8, 4);

	if (condition < OP_ARM_ALWAYS) {
		instruction->condition = (uint8_t)condition;
		jump(instruction, OP_ARM_JUMP, op_signed_bits(half, 0, 8));
	} else if (condition == OP_ARM_ALWAYS) { /* udf */
		instruction->flow = OP_ARM_STOP;
	} else { /* svc */
		op_arm_clobber(instruction, 0);
	}
}

void op_arm_decode_thumb16(struct op_arm_instruction *instruction, uint32_t half)
{
	const uint32_t low = op_bits(half, 0, 3), middle = op_bits(half, 3, 3);
	const uint32_t high = op_bits(half, 8, 3), byte = op_bits(half, 0, 8);
	const bool second_form = op_bits(half, 11, 1);

	switch (half >> 12) {
	case 0x0:
	case 0x1: /* shifts, and add or sub with three operands */
		if (half >> 10 == 7)
			op_arm_decode_add(instruction, low, middle,
					  (int32_t)op_bits(half, 6, 3) *
						  (op_bits(half, 9, 1) ? -1 : 1));
		else
			op_arm_clobber(instruction, low);
		break;
	case 0x2: /* mov, cmp */
		if (!second_form)
			op_arm_clobber(instruction, high);
		break;
	case 0x3: /* add, sub */
		op_arm_decode_add(instruction, high, high, (int32_t)byte * (second_form ? -1 : 1));
		break;
	case 0x4:
		if (second_form)
			transfer_word(instruction, half, high, OP_ARM_PC, byte);
		else
			decode_register_pair(instruction, half);
		break;
	case 0x5: /* three stores and five loads, with a register as the offset */
		if (op_bits(half, 9, 3) >= 3)
			op_arm_clobber(instruction, low);
		break;
	case 0x6:
		transfer_word(instruction, half, low, middle, op_bits(half, 6, 5));
		break;
	case 0x7:
	case 0x8: /* stores and loads of bytes and halfwords */
		if (second_form)
			op_arm_clobber(instruction, low);
		break;
	case 0x9:
		transfer_word(instruction, half, high, OP_ARM_SP, byte);
		break;
	case 0xa:
		op_arm_decode_add(instruction, high, second_form ? OP_ARM_SP : OP_ARM_PC,
				  (int32_t)byte * OP_ARM_WORD_BYTES);
		break;
	case 0xb:
		decode_miscellaneous(instruction, half);
		break;
	case 0xc:
		op_arm_decode_multiple(instruction,
				       (second_form ? LOAD_MULTIPLE : STORE_MULTIPLE) |
					       (op_bits(half, high, 1) ? 0 : WRITES_BACK) |
					       high << 16 | byte);
		break;
	case 0xd:
		decode_conditional_branch(instruction, half);
		break;
	default:
		jump(instruction, OP_ARM_JUMP, op_signed_bits(half, 0, 11));
	}
}

/* ---- Instructions of 32 bits ---- */

static void decode_pair_or_exclusive(struct op_arm_instruction *instruction, uint32_t word)
{
	const uint32_t pair[] = { op_bits(word, 12, 4), op_bits(word, 8, 4) };
	const bool is_load = op_bits(word, 20, 1);
	const struct op_arm_addressing addressing = {
		.base = op_bits(word, 16, 4),
		.offset = op_arm_directed(word, op_bits(word, 0, 8) * OP_ARM_WORD_BYTES),
		.is_post_indexed = !op_bits(word, 24, 1),
		.writes_back = op_bits(word, 21, 1),
	};

	if (!addressing.is_post_indexed || addressing.writes_back) { /* ldrd, strd */
		op_arm_decode_transfer(instruction, is_load, addressing, pair, 2);
	} else if ((word & 0xfff0ffe0) == 0xe8d0f000) { /* tbb, tbh */
		instruction->flow = op_bits(word, 4, 1) ? OP_ARM_HALFWORD_TABLE : OP_ARM_BYTE_TABLE;
		if (addressing.base != OP_ARM_PC)
			instruction->flow = OP_ARM_STOP;
	} else if (is_load) { /* ldrex */
		op_arm_clobber(instruction, pair[0]);
		op_arm_clobber(instruction, pair[1]);
	} else { /* strex */
		op_arm_clobber(instruction, op_bits(word, op_bits(word, 23, 1) ? 0 : 8, 4));
	}
}

static void decode_control(struct op_arm_instruction *instruction, uint32_t word)
{
	const uint32_t sign = op_bits(word, 26, 1), low = op_bits(word, 0, 11);
	const uint32_t j1 = op_bits(word, 13, 1), j2 = op_bits(word, 11, 1);

	if (op_bits(word, 14, 1)) { /* bl, blx */
		instruction->flow = OP_ARM_CALL;
	} else if (op_bits(word, 12, 1)) { /* b */
		const uint32_t field = sign << 23 | (uint32_t)(j1 == sign) << 22 |
				       (uint32_t)(j2 == sign) << 21 | op_bits(word, 16, 10) << 11 |
				       low;

		jump(instruction, OP_ARM_JUMP, op_signed_bits(field, 0, 24));
	} else if (op_bits(word, 22, 4) < OP_ARM_ALWAYS) { /* b, with a condition */
		const uint32_t field =
			sign << 19 | j2 << 18 | j1 << 17 | op_bits(word, 16, 6) << 11 | low;

		instruction->condition = (uint8_t)op_bits(word, 22, 4);
		jump(instruction, OP_ARM_JUMP, op_signed_bits(field, 0, 20));
	} else if (sign) { /* udf, and calls of the firmware */
		instruction->flow = OP_ARM_STOP;
	} else if (word >> 21 == 0xf3e0 >> 5) { /* mrs */
		op_arm_clobber(instruction, op_bits(word, 8, 4));
	}
}

/* The constant that a field of 12 bits stands for, or -1 if it is too large for a frame. */
static int32_t expanded_immediate(uint32_t field)
{
	enum { LEAST_ROTATION = 9 };
	const uint32_t rotation = field >> 7;

	if (field <= UINT8_MAX)
		return (int32_t)field;
	return rotation < LEAST_ROTATION ?
		       -1 :
		       (int32_t)((0x80 | op_bits(field, 0, 7)) << (32 - rotation));
}

static void decode_immediate(struct op_arm_instruction *instruction, uint32_t word)
{
	enum { ADD = 0x08, SUB = 0x0d, ADDW = 0x10, SUBW = 0x15 };
	const uint32_t opcode = op_bits(word, 21, 5), reg = op_bits(word, 8, 4);
	const uint32_t field =
		op_bits(word, 26, 1) << 11 | op_bits(word, 12, 3) << 8 | op_bits(word, 0, 8);
	const int32_t amount = opcode >= ADDW ? (int32_t)field : expanded_immediate(field);
	const bool adds = opcode == ADD || opcode == ADDW;

	/* A comparison has the pc as its result. */
	if ((adds || opcode == SUB || opcode == SUBW) && amount >= 0 && reg != OP_ARM_PC)
		op_arm_decode_add(instruction, reg, op_bits(word, 16, 4), adds ? amount : -amount);
	else
		op_arm_clobber(instruction, reg);
}

static void decode_single_transfer(struct op_arm_instruction *instruction, uint32_t word)
{
	const bool is_load = op_bits(word, 20, 1), is_word = op_bits(word, 21, 2) == 2;
	const uint32_t reg = op_bits(word, 12, 4);
	struct op_arm_addressing addressing = { .base = op_bits(word, 16, 4) };

	if (addressing.base == OP_ARM_PC || op_bits(word, 23, 1)) {
		addressing.offset = op_arm_directed(word, op_bits(word, 0, 12));
	} else if (op_bits(word, 11, 1)) {
		addressing.offset = (int32_t)op_bits(word, 0, 8) * (op_bits(word, 9, 1) ? 1 : -1);
		addressing.is_post_indexed = !op_bits(word, 10, 1);
		addressing.writes_back = op_bits(word, 8, 1);
	} else {
		addressing.adds_register = true;
	}
	op_arm_decode_transfer(instruction, is_load, addressing, &reg, is_word);
	if (is_load && !is_word)
		op_arm_clobber(instruction, reg);
}

void op_arm_decode_thumb32(struct op_arm_instruction *instruction, uint32_t word)
{
	const uint32_t first = word >> 16, reg = op_bits(word, 8, 4);

	if ((first & 0xfe40) == 0xe840) {
		decode_pair_or_exclusive(instruction, word);
	} else if ((first & 0xfe40) == 0xe800) {
		if (op_bits(word, 23, 1) == op_bits(word, 24, 1)) /* srs, rfe */
			instruction->flow = OP_ARM_STOP;
		else
			op_arm_decode_multiple(instruction, word);
	} else if ((word & 0xffeff0f0) == 0xea4f0000 && reg != OP_ARM_PC) { /* mov */
		op_arm_decode_add(instruction, reg, op_bits(word, 0, 4), 0);
	} else if ((first & 0xec00) == 0xec00) {
		if (op_bits(word, 24, 2) != 3) /* which is vector arithmetic */
			op_arm_decode_coprocessor(instruction, word);
	} else if ((first & 0xf800) == 0xf000) {
		if (op_bits(word, 15, 1))
			decode_control(instruction, word);
		else
			decode_immediate(instruction, word);
	} else if ((first & 0xff10) == 0xf900) {
		op_arm_decode_elements(instruction, word);
	} else if ((first & 0xfe00) == 0xf800) {
		decode_single_transfer(instruction, word);
	} else { /* arithmetic on registers */
		op_arm_clobber(instruction, reg);
		if ((first & 0xff80) == 0xfb80) /* long multiplications */
			op_arm_clobber(instruction, op_bits(word, 12, 4));
	}
}
