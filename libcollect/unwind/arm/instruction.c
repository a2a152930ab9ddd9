// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/unwind/arm/encoding.h"

static void list_registers(struct op_arm_operation *operation, uint32_t mask)
{
	for (unsigned int reg = 0; reg < OP_ARM_REGISTERS; reg++) {
		if (op_bits(mask, reg, 1))
			operation->registers[operation->count++] = (uint8_t)reg;
	}
}

struct op_arm_operation op_arm_pop(uint32_t mask)
{
	struct op_arm_operation pop = { .kind = OP_ARM_LOAD, .base = OP_ARM_SP };

	list_registers(&pop, mask);
	if (!op_bits(mask, OP_ARM_SP, 1))
		pop.writeback = pop.count * OP_ARM_WORD_BYTES;
	return pop;
}

bool op_arm_changes_sp(const struct op_arm_operation *operation)
{
	return op_bits(operation->clobbered, OP_ARM_SP, 1) ||
	       (operation->base == OP_ARM_SP && operation->writeback) ||
	       (operation->kind != OP_ARM_STORE &&
		memchr(operation->registers, OP_ARM_SP, operation->count));
}

static void refer_to_literal(struct op_arm_instruction *instruction, int32_t offset)
{
	instruction->literal = (instruction->target & ~3U) + (uint32_t)offset;
}

void op_arm_decode_add(struct op_arm_instruction *instruction, uint32_t reg, uint32_t base,
		       int32_t offset)
{
	instruction->operation = op_arm_add(reg, base, offset);
	if (base == OP_ARM_PC && offset)
		refer_to_literal(instruction, offset);
	if (reg == OP_ARM_PC && offset)
		instruction->flow = OP_ARM_STOP;
	else if (reg == OP_ARM_PC)
		instruction->flow = base == OP_ARM_LR ? OP_ARM_RETURN : OP_ARM_DISPATCH;
}

void op_arm_decode_exchange(struct op_arm_instruction *instruction, uint32_t reg)
{
	if (reg == OP_ARM_PC) {
		instruction->flow = OP_ARM_JUMP;
		instruction->target &= ~3U;
		return;
	}
	instruction->operation = op_arm_add(OP_ARM_PC, reg, 0);
	instruction->flow = reg == OP_ARM_LR ? OP_ARM_RETURN : OP_ARM_INDIRECT_JUMP;
}

static enum op_arm_flow flow_of_pc_load(struct op_arm_addressing addressing)
{
	if (addressing.adds_register)
		return addressing.base == OP_ARM_PC ? OP_ARM_STOP : OP_ARM_DISPATCH;
	if (addressing.base == OP_ARM_SP && addressing.writes_back)
		return OP_ARM_RETURN;
	if (addressing.base == OP_ARM_PC ||
	    (addressing.base == OP_ARM_IP && addressing.writes_back))
		return OP_ARM_TAIL_CALL;
	return OP_ARM_INDIRECT_JUMP;
}

void op_arm_decode_transfer(struct op_arm_instruction *instruction, bool is_load,
			    struct op_arm_addressing addressing, const uint32_t *registers,
			    uint8_t count)
{
	struct op_arm_operation *operation = &instruction->operation;

	if (is_load && count && registers[0] == OP_ARM_PC)
		instruction->flow = flow_of_pc_load(addressing);
	if (addressing.adds_register) {
		for (size_t i = 0; is_load && i < count; i++)
			op_arm_clobber(instruction, registers[i]);
		if (addressing.writes_back)
			op_arm_clobber(instruction, addressing.base);
		return;
	}
	if (addressing.base == OP_ARM_PC)
		refer_to_literal(instruction, addressing.offset);
	operation->kind = is_load ? OP_ARM_LOAD : OP_ARM_STORE;
	operation->base = (uint8_t)addressing.base;
	operation->offset = addressing.is_post_indexed ? 0 : addressing.offset;
	operation->writeback = addressing.writes_back ? addressing.offset : 0;
	for (; operation->count < count; operation->count++)
		operation->registers[operation->count] = (uint8_t)registers[operation->count];
}

void op_arm_decode_multiple(struct op_arm_instruction *instruction, uint32_t word)
{
	struct op_arm_operation *operation = &instruction->operation;
	const bool ascends = op_bits(word, 23, 1), moves_first = op_bits(word, 24, 1);

	list_registers(operation, word);
	const int32_t size = operation->count * OP_ARM_WORD_BYTES;

	operation->kind = op_bits(word, 20, 1) ? OP_ARM_LOAD : OP_ARM_STORE;
	operation->base = (uint8_t)op_bits(word, 16, 4);
	operation->offset = (ascends ? 0 : -size) + (ascends == moves_first) * OP_ARM_WORD_BYTES;
	if (op_bits(word, 21, 1))
		operation->writeback = ascends ? size : -size;
	if (operation->kind != OP_ARM_LOAD || !op_bits(word, OP_ARM_PC, 1))
		return;
	/* A frame in the old APCS layout is taken down by loading the stack pointer from it. */
	const bool is_from_stack = operation->base == OP_ARM_SP || operation->base == OP_ARM_FP;

	instruction->flow =
		is_from_stack && op_arm_changes_sp(operation) ? OP_ARM_RETURN : OP_ARM_STOP;
}

void op_arm_decode_coprocessor(struct op_arm_instruction *instruction, uint32_t word)
{
	const bool is_load = op_bits(word, 20, 1);

	if (op_bits(word, 25, 1)) { /* mrc is the only one here that writes a general register */
		if (is_load && op_bits(word, 4, 1))
			op_arm_clobber(instruction, op_bits(word, 12, 4));
	} else if (op_bits(word, 21, 4) == 2) { /* mcrr, mrrc */
		if (is_load) {
			op_arm_clobber(instruction, op_bits(word, 12, 4));
			op_arm_clobber(instruction, op_bits(word, 16, 4));
		}
	} else { /* ldc and stc, which include vpush and vpop */
		const struct op_arm_addressing addressing = {
			.base = op_bits(word, 16, 4),
			.offset = op_arm_directed(word, op_bits(word, 0, 8) * OP_ARM_WORD_BYTES),
			.writes_back = op_bits(word, 21, 1),
		};

		op_arm_decode_transfer(instruction, is_load, addressing, NULL, 0);
	}
}

void op_arm_decode_elements(struct op_arm_instruction *instruction, uint32_t word)
{
	if (op_bits(word, 0, 4) != OP_ARM_PC)
		op_arm_clobber(instruction, op_bits(word, 16, 4));
}

void op_arm_decode(struct op_cursor code, uint32_t address, struct op_arm_instruction *ret)
{
	enum { FIRST_WIDE_THUMB = 0xe800 };
	const bool is_thumb = address & OP_ARM_THUMB_BIT;
	const uint32_t first = op_cursor_u16(&code);

	/* The pc reads as two instructions ahead. */
	*ret = (struct op_arm_instruction){ .length = is_thumb && first < FIRST_WIDE_THUMB ? 2 : 4,
					    .condition = OP_ARM_ALWAYS,
					    .target = address + (is_thumb ? 4 : 8) };
	if (ret->length == 2)
		op_arm_decode_thumb16(ret, first);
	else if (is_thumb)
		op_arm_decode_thumb32(ret, first << 16 | op_cursor_u16(&code));
	else
		op_arm_decode_arm(ret, (uint32_t)op_cursor_u16(&code) << 16 | first);
	if (code.failed || (!is_thumb && address % OP_ARM_WORD_BYTES)) {
		ret->flow = OP_ARM_STOP;
		ret->condition = OP_ARM_ALWAYS;
	}
}
