// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Evaluates DWARF expressions. libdw does that only inside its own unwinder, which is too slow for
 * a profiler because it caches no rules.
 */
#include "libcollect/unwind/rule.h"

#include <dwarf.h>

enum { MAX_DEPTH = 16 };

struct evaluator {
	const struct op_user_state *state;
	const struct op_registers *registers;
	uint64_t cfa;
	uint64_t stack[MAX_DEPTH];
	size_t depth;
};

static bool push(struct evaluator *evaluator, uint64_t value)
{
	if (evaluator->depth == MAX_DEPTH)
		return false;
	evaluator->stack[evaluator->depth++] = value;
	return true;
}

/* DWARF numbers the pc just after the general registers. The rule of x86's PLT reads the pc. */
static bool push_register(struct evaluator *evaluator, uint64_t number, uint64_t offset)
{
	const uint64_t count = evaluator->state->arch->register_count;

	if (number > count)
		return false;
	return push(evaluator, offset + (number < count ? evaluator->registers->values[number] :
							  evaluator->registers->pc));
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

/* Only the operations that compilers, linkers and assembly use in .eh_frame are supported. */
static bool run_operation(struct evaluator *evaluator, const struct op_dwarf_operation *operation)
{
	const uint64_t opcode = operation->opcode;

	if (opcode >= DW_OP_lit0 && opcode <= DW_OP_lit31)
		return push(evaluator, opcode - DW_OP_lit0);
	if (opcode >= DW_OP_const1u && opcode <= DW_OP_consts)
		return push(evaluator, operation->first);
	if (opcode >= DW_OP_breg0 && opcode <= DW_OP_breg31)
		return push_register(evaluator, opcode - DW_OP_breg0, operation->first);
	if (opcode == DW_OP_bregx)
		return push_register(evaluator, operation->first, operation->second);
	if (opcode == DW_OP_call_frame_cfa)
		return push(evaluator, evaluator->cfa);
	if (!evaluator->depth)
		return false;

	uint64_t *top = &evaluator->stack[evaluator->depth - 1];

	switch (opcode) {
	case DW_OP_deref:
		return op_user_state_read(evaluator->state, *top, top);
	case DW_OP_plus_uconst:
		*top += operation->first;
		return true;
	case DW_OP_dup:
		return push(evaluator, *top);
	case DW_OP_drop:
		evaluator->depth--;
		return true;
	default:
		return --evaluator->depth && combine(opcode, top - 1, *top);
	}
}

static bool evaluate(const struct op_value_rule *rule, struct evaluator *evaluator, uint64_t *ret)
{
	for (size_t i = 0; i < rule->operation_count; i++) {
		if (!run_operation(evaluator, &rule->operations[i]))
			return false;
	}
	if (!evaluator->depth)
		return false;
	*ret = evaluator->stack[evaluator->depth - 1];
	return rule->kind == OP_VALUE_COMPUTED || op_user_state_read(evaluator->state, *ret, ret);
}

/* Computes a value from a frame's @registers and @cfa. @rule must not be OP_VALUE_SAME. */
static bool recover_value(const struct op_value_rule *rule, const struct op_user_state *state,
			  const struct op_registers *registers, uint64_t cfa, uint64_t *ret)
{
	if (rule->kind == OP_VALUE_SAVED)
		return op_user_state_read(state, cfa + (uint64_t)(int64_t)rule->offset, ret);
	if (rule->kind == OP_VALUE_REGISTER) {
		*ret = registers->values[rule->source] + (uint64_t)(int64_t)rule->offset;
		return true;
	}
	return evaluate(rule, &(struct evaluator){ state, registers, cfa, .depth = 0 }, ret);
}

static const struct op_value_rule *frame_pointer_rule(const struct op_unwind_rule *rule,
						      const struct op_arch *arch)
{
	for (size_t i = 0; i < rule->count; i++) {
		if (rule->registers[i].target == arch->frame_pointer)
			return &rule->registers[i];
	}
	return NULL;
}

/*
 * The stack slot that @value is saved in, if it is a fixed distance from one of the two pointers.
 */
static struct op_value slot_of(const struct op_unwind_rule *rule, const struct op_value_rule *value,
			       const struct op_arch *arch)
{
	const int64_t offset = (int64_t)rule->cfa.offset + value->offset;
	const uint8_t base = rule->cfa.source;

	if (value->kind != OP_VALUE_SAVED || rule->cfa.kind != OP_VALUE_REGISTER ||
	    (base != arch->stack_pointer && base != arch->frame_pointer) ||
	    offset != (int32_t)offset)
		return op_value_of(OP_OTHER, 0);
	return op_value_at(base == arch->stack_pointer ? OP_SP : OP_FP, (int32_t)offset);
}

static bool has_frame_record(struct op_native_frame *frame, const struct op_unwind_rule *rule)
{
	const struct op_arch *arch = frame->state->arch;
	const struct op_value_rule *saved = frame_pointer_rule(rule, arch);

	if (!saved || rule->kind != OP_RULE_FRAME)
		return false;
	/*
	 * GCC gives a function that realigns its stack a record with a copy of the return address.
	 */
	if (saved->kind == OP_VALUE_SAVED_AT && saved->operation_count &&
	    rule->cfa.kind == OP_VALUE_COMPUTED && !frame->pc_is_exact) {
		const struct op_dwarf_operation *last =
			&saved->operations[saved->operation_count - 1];

		return last->opcode == (uint64_t)DW_OP_breg0 + arch->frame_pointer && !last->first;
	}
	return op_is_frame_record(frame, slot_of(rule, saved, arch),
				  slot_of(rule, &rule->return_address, arch));
}

static bool find_cfa(struct op_native_frame *frame, const struct op_unwind_rule *rule,
		     uint64_t *ret)
{
	const struct op_arch *arch = frame->state->arch;

	if (!frame->sp_is_lower_bound ||
	    (rule->cfa.kind == OP_VALUE_REGISTER && rule->cfa.source != arch->stack_pointer))
		return recover_value(&rule->cfa, frame->state, &frame->registers, 0, ret);
	if (!has_frame_record(frame, rule))
		return false;
	/*
	 * The stack pointer is not known exactly. But the frame record holds the caller's frame
	 * pointer, and the rule says how far that slot is from the CFA.
	 */
	const struct op_value_rule *saved = frame_pointer_rule(rule, arch);

	if (saved->kind != OP_VALUE_SAVED)
		return recover_value(&rule->cfa, frame->state, &frame->registers, 0, ret);
	*ret = op_frame_pointer_slot(frame) - (uint64_t)(int64_t)saved->offset;
	return true;
}

static bool find_return_address(struct op_native_frame *frame, const struct op_unwind_rule *rule,
				uint64_t *cfa, uint64_t *pc)
{
	if (frame->chain_index || !find_cfa(frame, rule, cfa))
		return false;
	/*
	 * The CFA may equal the stack pointer only in a function that is not making a call. A
	 * signal handler may have a stack of its own, anywhere.
	 */
	if (rule->kind != OP_RULE_SIGNAL_FRAME && *cfa < *op_frame_sp(frame) + !frame->pc_is_exact)
		return false;
	if (recover_value(&rule->return_address, frame->state, &frame->registers, *cfa, pc))
		return true;
	frame->needed_up_to = frame->needed_up_to ?: *cfa;
	return false;
}

/*
 * Frame pointers go on where the copy does not, for as long as each function is known to keep one.
 */
static enum op_step step_beyond_copy(struct op_native_frame *frame,
				     const struct op_unwind_rule *rule)
{
	if (!has_frame_record(frame, rule) || op_step_by_frame_pointer(frame) != OP_STEP_CALLER)
		return OP_STEP_FAILED;
	frame->sp_is_lower_bound = true;
	return OP_STEP_CALLER;
}

enum op_step op_step_by_rule(struct op_native_frame *frame, const struct op_unwind_rule *rule)
{
	uint64_t restored[OP_MAX_REGISTERS];
	uint64_t cfa;
	uint64_t pc;

	if (!find_return_address(frame, rule, &cfa, &pc))
		return step_beyond_copy(frame, rule);
	/*
	 * A register whose slot is outside the copy keeps its value: a slot below the stack pointer
	 * is one that the epilogue has already popped.
	 */
	for (size_t i = 0; i < rule->count; i++) {
		if (!recover_value(&rule->registers[i], frame->state, &frame->registers, cfa,
				   &restored[i]))
			restored[i] = frame->registers.values[rule->registers[i].target];
	}
	*op_frame_sp(frame) = cfa;
	for (size_t i = 0; i < rule->count; i++)
		frame->registers.values[rule->registers[i].target] = restored[i];
	frame->registers.pc = pc;
	frame->sp_is_lower_bound = frame->found_by_frame_pointer = false;
	/* A pc of 0 ends a stack, unless a signal interrupted a call through a null pointer. */
	if (rule->kind == OP_RULE_SIGNAL_FRAME)
		return OP_STEP_INTERRUPTED;
	return pc ? OP_STEP_CALLER : OP_STEP_END;
}
