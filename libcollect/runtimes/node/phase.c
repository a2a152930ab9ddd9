// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/node/phase.h"

#include "libcollect/unwind/instruction.h"

/* Every function's code starts at a multiple of this. */
enum { CODE_ALIGNMENT = 32 };

#define PUSH_FP "\x55"
#define SET_FP "\x48\x89\xe5"
#define PUSH_CONTEXT_AND_FUNCTION "\x56\x57"
#define BUILD_FRAME PUSH_FP SET_FP PUSH_CONTEXT_AND_FUNCTION
#define DROP_FRAME "\x48\x8b\xe5\x5d"

static struct op_cursor from(struct op_cursor code, size_t at)
{
	op_cursor_bytes(&code, at);
	return code;
}

/* Move @code past one instruction, unless it touches the stack or has another @flow. */
static bool skip_instruction(struct op_cursor *code, enum op_flow flow)
{
	struct op_decoded instruction;

	op_decode_x86_64(op_cursor_over(code->data + code->pos, op_cursor_left(code)),
			 &instruction);
	if (instruction.flow != flow)
		return false;
	for (size_t i = 0; i < instruction.effect_count; i++) {
		const struct op_effect *effect = &instruction.effects[i];

		if (effect->kind != OP_EFFECT_STORE && effect->reg != OP_OTHER)
			return false;
	}
	return op_cursor_bytes(code, instruction.length) != NULL;
}

/* Optimized code may check that it is still valid before it builds its frame. */
static enum op_v8_phase phase_in_prologue(struct op_cursor code)
{
	for (size_t back = sizeof(PUSH_FP SET_FP) - 1; back < sizeof(BUILD_FRAME) - 1; back++) {
		struct op_cursor earlier = code;

		earlier.pos -= back;
		if (OP_SKIP_LITERAL(&earlier, BUILD_FRAME))
			return OP_V8_BUILDING;
	}
	if (!OP_SKIP_LITERAL(&code, SET_FP)) {
		while (skip_instruction(&code, OP_FLOW_NEXT) ||
		       skip_instruction(&code, OP_FLOW_BRANCH))
			;
		if (!OP_SKIP_LITERAL(&code, PUSH_FP SET_FP))
			return OP_V8_BODY;
	}
	return OP_SKIP_LITERAL(&code, PUSH_CONTEXT_AND_FUNCTION) ? OP_V8_ENTERING :
								   OP_V8_ENTERING_STUB;
}

/* Baseline code puts its frame's size in ebx and its bytecode in r12, and has a builtin do the
 * rest. */
static bool is_in_baseline_prologue(struct op_cursor code, size_t at)
{
	if (!OP_SKIP_LITERAL(&code, "\x33\xdb") &&
	    !(OP_SKIP_LITERAL(&code, "\xbb") && op_cursor_bytes(&code, 4)))
		return false;
	if (!OP_SKIP_LITERAL(&code, "\x49\xbc") || !op_cursor_bytes(&code, 8))
		return false;
	/* A builtin that is far away is called through a register. */
	if (OP_SKIP_LITERAL(&code, "\x49\xba"))
		op_cursor_bytes(&code, 8);
	return at <= code.pos && (skip_instruction(&code, OP_FLOW_CALL) ||
				  skip_instruction(&code, OP_FLOW_INDIRECT_CALL));
}

/*
 * After its frame, optimized code drops its arguments, of which there may be more than it declares:
 *
 *	cmp rcx, N;  jg 1f;  ret 8*N
 * 1:	pop r10;  lea rsp, [rsp + 8*rcx];  push r10;  ret
 */
static struct op_v8_place place_in_epilogue(struct op_cursor code, size_t at)
{
	enum { POP = 0x58, R8 = 8, LEA_BYTES = 4, PUSH_BYTES = 2 };
	struct op_v8_place place = { .phase = OP_V8_BODY };

	if (!OP_SKIP_LITERAL(&code, DROP_FRAME) || at < code.pos - 1)
		return place;
	const bool pops_frame_pointer = at < code.pos;

	if (!skip_instruction(&code, OP_FLOW_NEXT) || !skip_instruction(&code, OP_FLOW_BRANCH) ||
	    !skip_instruction(&code, OP_FLOW_RETURN) || !OP_SKIP_LITERAL(&code, "\x41"))
		return place;
	const uint8_t pop = op_cursor_u8(&code);

	if ((pop & ~7) != POP)
		return place;
	place.return_register = R8 + (pop & 7);
	if (pops_frame_pointer)
		place.phase = OP_V8_DROPPING_FRAME;
	else if (at < code.pos || at == code.pos + LEA_BYTES + PUSH_BYTES)
		place.phase = OP_V8_LEAVING;
	else if (at <= code.pos + LEA_BYTES)
		place.phase = OP_V8_DROPPING_ARGUMENTS;
	return place;
}

struct op_v8_place op_v8_place_in(const uint8_t *bytes, size_t len, size_t at, uint32_t pc)
{
	const struct op_cursor code = op_cursor_over(bytes, len);

	if (at >= len || at < CODE_ALIGNMENT)
		return (struct op_v8_place){ .phase = OP_V8_UNKNOWN };
	if (is_in_baseline_prologue(from(code, at - pc % CODE_ALIGNMENT), at))
		return (struct op_v8_place){ .phase = OP_V8_ENTERING };
	for (size_t start = 0; start < at; start++) {
		const struct op_v8_place place = place_in_epilogue(from(code, start), at);

		if (place.phase != OP_V8_BODY)
			return place;
	}
	return (struct op_v8_place){ .phase = phase_in_prologue(from(code, at)) };
}
