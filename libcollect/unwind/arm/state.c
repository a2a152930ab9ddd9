// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/unwind/arm/state.h"

#include "libcollect/unwind/bit_fields.h"
#include "libutil/macros.h"

enum {
	MAX_OFFSET = 1 << 30,
	FRAME_POINTERS = 1 << OP_ARM_THUMB_FP | 1 << OP_ARM_FP,
	SCRATCH_REGISTERS = 0xf | 1 << OP_ARM_IP | 1 << OP_ARM_LR,
	/* An APCS prologue saves the stack pointer by way of ip. */
	WORTH_FOLLOWING_TO_STACK = FRAME_POINTERS | 1 << OP_ARM_IP | 1 << OP_ARM_LR,
};

static const struct op_arm_value unknown = { 0 };

static struct op_arm_value first_value_of(uint8_t reg)
{
	return (struct op_arm_value){ .kind = OP_ARM_VALUE_SUM, .base = reg };
}

static void forget(struct op_arm_state *state, uint32_t mask)
{
	for (; mask; mask &= mask - 1)
		state->registers[__builtin_ctz(mask)] = unknown;
}

struct op_arm_state op_arm_first_state(bool is_caller)
{
	struct op_arm_state state = { .highest_sp = first_value_of(OP_ARM_SP) };

	for (unsigned int reg = 0; reg < OP_ARM_PC; reg++) {
		if (!is_caller || reg == OP_ARM_SP || op_bits(FRAME_POINTERS, reg, 1))
			state.registers[reg] = first_value_of((uint8_t)reg);
	}
	return state;
}

static struct op_arm_value plus(struct op_arm_value value, int64_t offset)
{
	offset += value.offset;
	if (value.kind != OP_ARM_VALUE_SUM || offset < -MAX_OFFSET || offset > MAX_OFFSET)
		return unknown;
	value.offset = (int32_t)offset;
	return value;
}

/* Is @slot, which is an address or the word there, known to be below the address @limit? */
static bool is_below(struct op_arm_value slot, struct op_arm_value limit)
{
	return slot.kind && limit.kind == OP_ARM_VALUE_SUM && slot.base == limit.base &&
	       slot.offset < limit.offset;
}

static struct op_arm_stored *stored_at(struct op_arm_state *state, struct op_arm_value address)
{
	for (size_t i = 0; i < state->stored_count; i++) {
		if (op_arm_same_value(state->stored[i].address, address))
			return &state->stored[i];
	}
	return NULL;
}

static struct op_arm_value load(struct op_arm_state *state, struct op_arm_value address)
{
	const struct op_arm_stored *stored = stored_at(state, address);

	if (stored)
		return stored->value;
	if (!address.kind || is_below(address, state->highest_sp))
		return unknown;
	address.kind = OP_ARM_VALUE_LOADED;
	return address;
}

/* Registers are saved before anything is spilled, so a store that finds no room is only a spill. */
static void store(struct op_arm_state *state, struct op_arm_value address, uint8_t reg)
{
	struct op_arm_stored *stored = stored_at(state, address);

	if (!stored && address.kind && address.base == state->registers[OP_ARM_SP].base &&
	    op_bits(WORTH_FOLLOWING_TO_STACK, reg, 1) &&
	    state->stored_count < OP_COUNT_OF(state->stored))
		stored = &state->stored[state->stored_count++];
	if (stored)
		*stored = (struct op_arm_stored){ address, state->registers[reg] };
}

static void discard_popped_words(struct op_arm_state *state)
{
	const struct op_arm_value sp = state->registers[OP_ARM_SP];

	if (sp.kind == OP_ARM_VALUE_SUM && !is_below(sp, state->highest_sp))
		state->highest_sp = sp;
	for (size_t i = state->stored_count; i--;) {
		if (is_below(state->stored[i].address, sp))
			state->stored[i] = state->stored[--state->stored_count];
	}
}

void op_arm_apply(struct op_arm_state *state, const struct op_arm_operation *operation)
{
	const struct op_arm_value base =
		operation->base == OP_ARM_PC ? unknown : state->registers[operation->base];

	for (size_t i = 0; i < operation->count; i++) {
		const uint8_t reg = operation->registers[i];
		const struct op_arm_value sum =
			plus(base, operation->offset + (int64_t)i * OP_ARM_WORD_BYTES);

		if (operation->kind == OP_ARM_STORE)
			store(state, sum, reg);
		else if (operation->kind == OP_ARM_LOAD)
			state->registers[reg] = load(state, sum);
		else
			state->registers[reg] = operation->offset ? sum : base;
	}
	if (operation->writeback)
		state->registers[operation->base] = plus(base, operation->writeback);
	forget(state, operation->clobbered);
	discard_popped_words(state);
}

void op_arm_apply_perhaps(struct op_arm_state *state, const struct op_arm_operation *operation)
{
	for (size_t i = 0; operation->kind != OP_ARM_STORE && i < operation->count; i++)
		state->registers[operation->registers[i]] = unknown;
	if (operation->writeback)
		state->registers[operation->base] = unknown;
	forget(state, operation->clobbered);
}

void op_arm_pass_call(struct op_arm_state *state)
{
	forget(state, SCRATCH_REGISTERS);
}

static bool is_popped(const struct op_arm_state *state, struct op_arm_value value)
{
	return value.kind == OP_ARM_VALUE_LOADED && is_below(value, state->registers[OP_ARM_SP]);
}

bool op_arm_has_popped_link(const struct op_arm_state *state)
{
	return is_popped(state, state->registers[OP_ARM_LR]);
}

bool op_arm_return_to(const struct op_arm_state *state, enum op_arm_register reg,
		      struct op_arm_layout *ret)
{
	const struct op_arm_value sp = state->registers[OP_ARM_SP], pc = state->registers[reg];
	const bool is_beside_saved_sp = sp.kind == OP_ARM_VALUE_LOADED &&
					pc.kind == OP_ARM_VALUE_LOADED && pc.base == sp.base &&
					pc.offset == sp.offset + OP_ARM_WORD_BYTES;

	if (!sp.kind || (sp.kind == OP_ARM_VALUE_SUM && is_below(sp, state->highest_sp)))
		return false;
	if (!op_arm_same_value(pc, first_value_of(OP_ARM_LR)) && !is_popped(state, pc) &&
	    !is_beside_saved_sp)
		return false;
	ret->stack_pointer = sp;
	ret->return_address = pc;
	ret->frame_pointer = state->registers[OP_ARM_FP];
	ret->thumb_frame_pointer = state->registers[OP_ARM_THUMB_FP];
	return true;
}
