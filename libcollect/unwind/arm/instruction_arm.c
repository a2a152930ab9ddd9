// SPDX-License-Identifier: GPL-2.0-or-later
/* Decodes the ARM instruction set, which is also called A32. */
#include "libcollect/unwind/arm/encoding.h"

static struct op_arm_addressing addressing_of(uint32_t word, uint32_t amount, bool adds_register)
{
	const bool is_post_indexed = !op_bits(word, 24, 1);

	return (struct op_arm_addressing){ .base = op_bits(word, 16, 4),
					   .offset = op_arm_directed(word, amount),
					   .adds_register = adds_register,
					   .is_post_indexed = is_post_indexed,
					   .writes_back = is_post_indexed || op_bits(word, 21, 1) };
}

static void decode_word_or_byte(struct op_arm_instruction *instruction, uint32_t word)
{
	const bool is_load = op_bits(word, 20, 1), is_byte = op_bits(word, 22, 1);
	const uint32_t reg = op_bits(word, 12, 4);

	op_arm_decode_transfer(instruction, is_load,
			       addressing_of(word, op_bits(word, 0, 12), op_bits(word, 25, 1)),
			       &reg, !is_byte);
	if (is_load && is_byte)
		op_arm_clobber(instruction, reg);
}

/* These move a halfword, a signed byte or a pair of registers. */
static void decode_other_transfer(struct op_arm_instruction *instruction, uint32_t word)
{
	const uint32_t reg = op_bits(word, 12, 4);
	const uint32_t pair[] = { reg, reg | 1 };
	const bool is_narrow_load = op_bits(word, 20, 1);
	const bool is_pair = !is_narrow_load && op_bits(word, 6, 1);

	op_arm_decode_transfer(instruction, is_narrow_load || !op_bits(word, 5, 1),
			       addressing_of(word, op_bits(word, 8, 4) << 4 | op_bits(word, 0, 4),
					     !op_bits(word, 22, 1)),
			       pair, is_pair ? 2 : 0);
	if (is_narrow_load)
		op_arm_clobber(instruction, reg);
}

/* A multiplication has its result where others have their first operand. */
static void decode_multiplication(struct op_arm_instruction *instruction, uint32_t word,
				  bool is_long)
{
	op_arm_clobber(instruction, op_bits(word, 16, 4));
	if (is_long)
		op_arm_clobber(instruction, op_bits(word, 12, 4));
}

static int32_t rotated_immediate(uint32_t word)
{
	const uint32_t value = op_bits(word, 0, 8), rotation = 2 * op_bits(word, 8, 4);

	return (int32_t)(value >> rotation | value << (32 - rotation) % 32);
}

static void decode_arithmetic(struct op_arm_instruction *instruction, uint32_t word)
{
	enum { SUB = 2, ADD = 4, FIRST_COMPARISON = 8, LAST_COMPARISON = 11, MOV = 13 };
	const uint32_t opcode = op_bits(word, 21, 4), reg = op_bits(word, 12, 4);
	const bool has_immediate = op_bits(word, 25, 1);

	if (opcode >= FIRST_COMPARISON && opcode <= LAST_COMPARISON)
		return;
	if (has_immediate && (opcode == ADD || opcode == SUB) && rotated_immediate(word) >= 0)
		op_arm_decode_add(instruction, reg, op_bits(word, 16, 4),
				  rotated_immediate(word) * (opcode == ADD ? 1 : -1));
	else if (!has_immediate && opcode == MOV && !op_bits(word, 4, 8))
		op_arm_decode_add(instruction, reg, op_bits(word, 0, 4), 0);
	else if (reg != OP_ARM_PC)
		op_arm_clobber(instruction, reg);
	/* add pc, pc, rN, lsl #M indexes a table of code. Its first entry serves as well as any. */
	else if ((word & 0x0ffff070) == 0x008ff000 && op_bits(word, 7, 5))
		instruction->flow = OP_ARM_JUMP;
	else
		instruction->flow = OP_ARM_STOP;
}

static void decode_data_processing(struct op_arm_instruction *instruction, uint32_t word)
{
	const uint32_t reg = op_bits(word, 12, 4);

	if ((word & 0x0ffffff0) == 0x012fff10) { /* bx */
		op_arm_decode_exchange(instruction, op_bits(word, 0, 4));
	} else if ((word & 0x0ffffff0) == 0x012fff30) { /* blx */
		instruction->flow = OP_ARM_CALL;
	} else if ((word & 0x0f0000f0) == 0x00000090) { /* mul, umull and the like */
		decode_multiplication(instruction, word,
				      op_bits(word, 23, 1) || op_bits(word, 21, 2) == 2);
	} else if ((word & 0x0f0000f0) == 0x01000090) { /* swp, ldrex, strex */
		op_arm_clobber(instruction, reg);
		if (op_bits(word, 20, 4) == 0xb) /* ldrexd */
			op_arm_clobber(instruction, reg | 1);
	} else if ((word & 0x0e000090) == 0x00000090) {
		decode_other_transfer(instruction, word);
	} else if ((word & 0x0ff000f0) == 0x01200070) { /* bkpt */
		instruction->flow = OP_ARM_STOP;
	} else if ((word & 0x0f900080) == 0x01000080) { /* multiplications of halfwords */
		decode_multiplication(instruction, word, op_bits(word, 21, 2) == 2);
	} else if ((word & 0x0d900000) == 0x01000000) { /* movw, movt, clz, mrs, hints */
		op_arm_clobber(instruction, reg);
	} else {
		decode_arithmetic(instruction, word);
	}
}

static void decode_media(struct op_arm_instruction *instruction, uint32_t word)
{
	const uint32_t opcode = op_bits(word, 20, 5);

	if (opcode == 0x1f && op_bits(word, 4, 4) == 0xf) /* udf */
		instruction->flow = OP_ARM_STOP;
	else if (opcode >= 0x10 && opcode <= 0x18) /* multiplications and divisions */
		decode_multiplication(instruction, word, opcode == 0x14);
	else
		op_arm_clobber(instruction, op_bits(word, 12, 4));
}

static void decode_unconditional(struct op_arm_instruction *instruction, uint32_t word)
{
	if (op_bits(word, 25, 3) == 5) /* blx */
		instruction->flow = OP_ARM_CALL;
	else if ((word & 0x0f100000) == 0x04000000)
		op_arm_decode_elements(instruction, word);
	/* Vector arithmetic, preloads and barriers change no general register. */
	else if (op_bits(word, 27, 1) && op_bits(word, 24, 4) != 0xe)
		instruction->flow = OP_ARM_STOP;
}

void op_arm_decode_arm(struct op_arm_instruction *instruction, uint32_t word)
{
	if (word >> 28 > OP_ARM_ALWAYS) {
		decode_unconditional(instruction, word);
		return;
	}
	instruction->condition = (uint8_t)(word >> 28);
	switch (op_bits(word, 25, 3)) {
	case 0:
	case 1:
		decode_data_processing(instruction, word);
		break;
	case 2:
	case 3:
		if (op_bits(word, 25, 1) && op_bits(word, 4, 1))
			decode_media(instruction, word);
		else
			decode_word_or_byte(instruction, word);
		break;
	case 4:
		if (op_bits(word, 22, 1)) /* only the kernel may use these forms */
			instruction->flow = OP_ARM_STOP;
		else
			op_arm_decode_multiple(instruction, word);
		break;
	case 5: /* b, bl */
		instruction->flow = op_bits(word, 24, 1) ? OP_ARM_CALL : OP_ARM_JUMP;
		instruction->target += (uint32_t)op_signed_bits(word, 0, 24) * OP_ARM_WORD_BYTES;
		break;
	default:
		if (op_bits(word, 24, 4) == 0xf) /* svc */
			op_arm_clobber(instruction, 0);
		else
			op_arm_decode_coprocessor(instruction, word);
	}
}
