// SPDX-License-Identifier: GPL-2.0-or-later
/* libdw evaluates DWARF expressions only inside its own unwinder, which has no cache of rules. */
#include "libcollect/unwind/rule.h"

#include <dwarf.h>

enum { STACK_MAX = 16 };

struct machine {
	const struct op_user_state *state;
	const struct op_registers *registers;
	uint64_t cfa;
	uint64_t stack[STACK_MAX];
	size_t depth;
};

static bool push(struct machine *machine, uint64_t value)
{
	if (machine->depth == STACK_MAX)
		return false;
	machine->stack[machine->depth++] = value;
	return true;
}

/* On x86 the column after the general registers is the pc, which a PLT's rule looks at. */
static bool push_register(struct machine *machine, uint64_t number, uint64_t offset)
{
	const uint64_t count = machine->state->abi->register_count;

	if (number > count)
		return false;
	return push(machine, offset + (number < count ? machine->registers->values[number] :
							machine->registers->pc));
}

static bool combine(uint64_t opcode, uint64_t *left, uint64_t right)
{
	switch (opcode) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_or:
		*left |= right;
		return true;
	case DW_OP_shl:
		*left <<= right % 64;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	default:
		return false;
	}
}

/* The operations that compilers, linkers and hand-written libraries use in .eh_frame. */
static bool run_step(struct machine *machine, const struct op_dwarf_step *step)
{
	const uint64_t opcode = step->opcode;

	if (opcode >= DW_OP_lit0 && opcode <= DW_OP_lit31)
		return push(machine, opcode - DW_OP_lit0);
	if (opcode >= DW_OP_const1u && opcode <= DW_OP_consts)
		return push(machine, step->first);
	if (opcode >= DW_OP_breg0 && opcode <= DW_OP_breg31)
		return push_register(machine, opcode - DW_OP_breg0, step->first);
	if (opcode == DW_OP_bregx)
		return push_register(machine, step->first, step->second);
	if (opcode == DW_OP_call_frame_cfa)
		return push(machine, machine->cfa);
	if (!machine->depth)
		return false;

	uint64_t *top = &machine->stack[machine->depth - 1];

	switch (opcode) {
	case DW_OP_deref:
		return op_user_state_read(machine->state, *top, top);
	case DW_OP_plus_uconst:
		*top += step->first;
		return true;
	case DW_OP_dup:
		return push(machine, *top);
	case DW_OP_drop:
		machine->depth--;
		return true;
	default:
		return --machine->depth && combine(opcode, top - 1, *top);
	}
}

static bool evaluate(const struct op_recipe *recipe, struct machine *machine, uint64_t *ret)
{
	for (size_t i = 0; i < recipe->step_count; i++) {
		if (!run_step(machine, &recipe->steps[i]))
			return false;
	}
	if (!machine->depth)
		return false;
	*ret = machine->stack[machine->depth - 1];
	return recipe->kind == OP_RECIPE_COMPUTED || op_user_state_read(machine->state, *ret, ret);
}

bool op_recipe_apply(const struct op_recipe *recipe, const struct op_user_state *state,
		     const struct op_registers *registers, uint64_t cfa, uint64_t *ret)
{
	if (recipe->kind == OP_RECIPE_SAVED)
		return op_user_state_read(state, cfa + (uint64_t)(int64_t)recipe->offset, ret);
	if (recipe->kind == OP_RECIPE_REGISTER) {
		*ret = registers->values[recipe->source] + (uint64_t)(int64_t)recipe->offset;
		return true;
	}
	return evaluate(recipe, &(struct machine){ state, registers, cfa, .depth = 0 }, ret);
}
