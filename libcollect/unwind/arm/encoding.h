// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the decoders of ARM and Thumb share. A 32-bit Thumb instruction is taken as a word with its
 * first halfword on top, which puts many of its fields where ARM has them.
 */
#pragma once

#include "libcollect/unwind/arm/instruction.h"
#include "libcollect/unwind/bit_fields.h"

/** How a load or a store forms its address from a base register. */
struct op_arm_addressing {
	uint32_t base;
	int32_t offset;
	bool adds_register; /* so the offset is not known */
	bool is_post_indexed, writes_back;
};

static inline void op_arm_clobber(struct op_arm_instruction *instruction, uint32_t reg)
{
	/* Where the pc is not a possible result, its number means that there is none. */
	if (reg != OP_ARM_PC)
		instruction->operation.clobbered |= (uint16_t)(1U << reg);
}

/** @amount, negated unless @word has the bit that most loads and stores use for "add". */
static inline int32_t op_arm_directed(uint32_t word, uint32_t amount)
{
	return op_bits(word, 23, 1) ? (int32_t)amount : -(int32_t)amount;
}

/*
 * These fill in @instruction, whose `target` holds the value that it would read from the pc.
 */

/** @reg gets @base plus @offset. */
void op_arm_decode_add(struct op_arm_instruction *instruction, uint32_t reg, uint32_t base,
		       int32_t offset);
/** A load or store of @count whole registers, which is 0 if it moves anything else. */
void op_arm_decode_transfer(struct op_arm_instruction *instruction, bool is_load,
			    struct op_arm_addressing addressing, const uint32_t *registers,
			    uint8_t count);
/** bx, to the address in @reg. */
void op_arm_decode_exchange(struct op_arm_instruction *instruction, uint32_t reg);
/** ldm or stm, and so push or pop. */
void op_arm_decode_multiple(struct op_arm_instruction *instruction, uint32_t word);
/** An instruction for a coprocessor, which includes floating point. */
void op_arm_decode_coprocessor(struct op_arm_instruction *instruction, uint32_t word);
/** A load or store of vector elements. */
void op_arm_decode_elements(struct op_arm_instruction *instruction, uint32_t word);

void op_arm_decode_arm(struct op_arm_instruction *instruction, uint32_t word);
void op_arm_decode_thumb16(struct op_arm_instruction *instruction, uint32_t half);
void op_arm_decode_thumb32(struct op_arm_instruction *instruction, uint32_t word);
