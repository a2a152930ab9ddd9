// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/unwind/unwind.h"

#include "libcollect/unwind/table.h"

bool op_can_unwind(void)
{
	return op_host_arch() != NULL;
}

/* Finds the address, the mapping and the rule of the frame that the cursor has just reached. */
static void look_up_frame(struct op_unwind_cursor *cursor)
{
	const struct op_native_frame *frame = &cursor->frame;
	const struct op_arch *arch = frame->state->arch;

	/* A call may be a function's last instruction, so a return address may be past its end. */
	cursor->address = frame->registers.pc - !frame->pc_is_exact;
	cursor->mapping = op_address_space_find(cursor->space, cursor->address);
	if (!cursor->mapping)
		return;
	cursor->rule = op_unwind_rule_at(cursor->mapping, arch, cursor->address);
	if (frame->pc_is_exact || cursor->rule->kind == OP_RULE_FRAME)
		return;
	/* A signal handler returns to the first byte of a trampoline, which follows no call. */
	if (op_unwind_rule_at(cursor->mapping, arch, frame->registers.pc)->kind ==
	    OP_RULE_SIGNAL_FRAME)
		cursor->address = frame->registers.pc;
	/* The second look-up may have emptied the cache that held the first rule. */
	cursor->rule = op_unwind_rule_at(cursor->mapping, arch, cursor->address);
}

void op_unwind_cursor_start(struct op_unwind_cursor *cursor, const struct op_address_space *space,
			    const struct op_user_state *state)
{
	*cursor = (struct op_unwind_cursor){
		.space = space,
		.frame = { .state = state, .registers = state->registers, .pc_is_exact = true },
	};
	look_up_frame(cursor);
}

static enum op_step step_out_of_frame(struct op_unwind_cursor *cursor)
{
	struct op_native_frame *frame = &cursor->frame;
	const struct op_arch *arch = frame->state->arch;

	switch (cursor->rule->kind) {
	case OP_RULE_FRAME:
	case OP_RULE_SIGNAL_FRAME:
		return op_step_by_rule(frame, cursor->rule);
	case OP_RULE_GO_FRAME:
		return op_step_out_of_go(frame, cursor->rule);
	case OP_RULE_OUTERMOST:
		return OP_STEP_END;
	case OP_RULE_STUB:
		/* A stub makes no calls, so a return address in one is false. */
		return frame->pc_is_exact ? arch->step_out_of_stub(frame) : OP_STEP_FAILED;
	case OP_RULE_VDSO:
		if (arch->step_out_of_vdso)
			return arch->step_out_of_vdso(frame, cursor->mapping->start,
						      cursor->mapping->end);
		break;
	case OP_RULE_NONE:
		break;
	}
	return op_step_by_frame_pointer(frame);
}

enum op_step op_unwind_cursor_step(struct op_unwind_cursor *cursor)
{
	const enum op_step step = step_out_of_frame(cursor);

	if (step == OP_STEP_CALLER || step == OP_STEP_INTERRUPTED) {
		cursor->frame.pc_is_exact = step == OP_STEP_INTERRUPTED;
		cursor->frame.registers.pc &= cursor->frame.state->arch->address_mask;
		look_up_frame(cursor);
	}
	return step;
}

bool op_unwind(const struct op_address_space *space, const struct op_user_state *state,
	       uint64_t *frames, uint32_t limit, uint32_t *depth)
{
	const uint32_t innermost = *depth;
	struct op_unwind_cursor cursor;

	/* A task of an unknown architecture has a pc, but no callers can be found for it. */
	if (!state->arch) {
		if (*depth < limit && op_address_space_find(space, state->registers.pc))
			frames[(*depth)++] = state->registers.pc;
		return false;
	}
	op_unwind_cursor_start(&cursor, space, state);
	while (cursor.mapping && *depth < limit) {
		frames[*depth] = *depth == innermost ? cursor.address : cursor.address + 1;
		++*depth;
		const enum op_step step = op_unwind_cursor_step(&cursor);

		if (step == OP_STEP_END || step == OP_STEP_FAILED)
			return step == OP_STEP_END;
	}
	return false;
}
