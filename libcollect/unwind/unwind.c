// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/unwind/unwind.h"

#include "libcollect/unwind/arm/step.h"
#include "libcollect/unwind/code.h"
#include "libcollect/unwind/evidence.h"
#include "libcollect/unwind/go.h"
#include "libcollect/unwind/python_trampoline.h"
#include "libcollect/unwind/table.h"
#include "libutil/text.h"

bool op_can_unwind(void)
{
	return op_host_arch() != NULL;
}

/*
 * Finds the address, the mapping and the rule of the frame that the cursor has just reached.
 * @found_pc is its pc as it was found, with any bits that are not part of the address.
 */
static void look_up_frame(struct op_unwind_cursor *cursor, uint64_t found_pc)
{
	const struct op_native_frame *frame = &cursor->frame;
	const struct op_arch *arch = frame->state->arch;

	/* A call may be a function's last instruction, so a return address may be past its end. */
	cursor->address = frame->registers.pc - !frame->pc_is_exact;
	cursor->callee = cursor->mapping;
	cursor->mapping = op_address_space_find(cursor->space, cursor->address);
	if (!cursor->mapping)
		return;
	cursor->rule = op_unwind_rule_at(cursor->mapping, arch, cursor->address);
	if (arch == &op_arch_arm) {
		cursor->arm_layout =
			op_arm_layout_at(cursor->mapping, found_pc, !frame->pc_is_exact);
		if (cursor->arm_layout.kind == OP_ARM_LAYOUT_SIGNAL)
			cursor->address = frame->registers.pc;
		return;
	}
	if (cursor->rule->kind == OP_RULE_FRAME)
		return;
	cursor->layout =
		op_layout_at(cursor->mapping, arch, frame->registers.pc, !frame->pc_is_exact);
	if (frame->pc_is_exact || (cursor->layout.kind && cursor->layout.kind != OP_LAYOUT_SIGNAL))
		return;
	/* A signal handler returns to the first byte of a trampoline, which follows no call. */
	if (cursor->layout.kind == OP_LAYOUT_SIGNAL ||
	    op_unwind_rule_at(cursor->mapping, arch, frame->registers.pc)->kind ==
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
	look_up_frame(cursor, state->registers.pc);
}

/* A JIT compiler may keep its code in a file, so as to map it twice. */
static bool is_generated(const struct op_mapping *mapping)
{
	if (mapping->anonymous)
		return true;
	return mapping->mapped.file ?
		       !mapping->mapped.file->is_elf :
		       op_skip_prefix(mapping->mapped.image_path->path, "/memfd:") != NULL;
}

static enum op_step step_without_rule(struct op_unwind_cursor *cursor)
{
	struct op_native_frame *frame = &cursor->frame;
	const struct op_layout *layout = &cursor->layout;

	switch (layout->kind) {
	case OP_LAYOUT_SIGNAL:
		return frame->sp_is_lower_bound ?
			       OP_STEP_FAILED :
			       op_step_by_saved_registers(frame, layout->stack_pointer.offset);
	case OP_LAYOUT_OUTERMOST:
		return OP_STEP_END;
	case OP_LAYOUT_GO:
	case OP_LAYOUT_GO_INJECTED:
	case OP_LAYOUT_GO_SWITCH:
	case OP_LAYOUT_GO_DETACHED:
		return op_step_out_of_go(frame, cursor->mapping, layout);
	default:
		break;
	}
	/* The code at an entry point never returns, unlike a function that happens to follow it. */
	if (cursor->rule->kind == OP_RULE_NEAR_ENTRY && layout->kind != OP_LAYOUT_CERTAIN &&
	    layout->kind != OP_LAYOUT_PAST_CALL)
		return OP_STEP_END;
	if (cursor->mapping->anonymous &&
	    op_step_out_of_python_trampoline(frame, cursor->space, cursor->mapping, cursor->callee))
		return OP_STEP_CALLER;
	if (is_generated(cursor->mapping))
		return op_step_out_of_generated_code(frame, cursor->space);
	return op_step_by_evidence(frame, cursor->space, cursor->mapping, layout);
}

static enum op_step step_out_of_frame(struct op_unwind_cursor *cursor)
{
	struct op_native_frame *frame = &cursor->frame;
	const struct op_arch *arch = frame->state->arch;

	if (arch == &op_arch_arm)
		return op_arm_step(frame, cursor->space, cursor->rule, &cursor->arm_layout);
	if (frame->owns_frame_record) {
		frame->owns_frame_record = false;
		return op_step_by_frame_pointer(frame);
	}
	switch (cursor->rule->kind) {
	case OP_RULE_FRAME:
	case OP_RULE_SIGNAL_FRAME:
		return op_step_by_rule(frame, cursor->rule);
	case OP_RULE_OUTERMOST:
		return OP_STEP_END;
	case OP_RULE_UNREAD:
		return OP_STEP_FAILED;
	case OP_RULE_STUB:
		/* A stub makes no calls, so a return address in one is false. */
		return frame->pc_is_exact ? arch->step_out_of_stub(frame) : OP_STEP_FAILED;
	case OP_RULE_VDSO:
		if (arch->step_out_of_vdso)
			return arch->step_out_of_vdso(frame, cursor->mapping->start,
						      cursor->mapping->end);
		break;
	case OP_RULE_NEAR_ENTRY:
	case OP_RULE_NONE:
		break;
	}
	return step_without_rule(cursor);
}

static enum op_step arrive(struct op_unwind_cursor *cursor, enum op_step step)
{
	if (step == OP_STEP_CALLER || step == OP_STEP_INTERRUPTED) {
		const uint64_t found_pc = cursor->frame.registers.pc;

		cursor->frame.pc_is_exact = step == OP_STEP_INTERRUPTED;
		cursor->frame.registers.pc &= cursor->frame.state->address_mask;
		look_up_frame(cursor, found_pc);
	}
	return step;
}

enum op_step op_unwind_cursor_step(struct op_unwind_cursor *cursor)
{
	return arrive(cursor, step_out_of_frame(cursor));
}

static enum op_step guided_step(struct op_unwind_cursor *cursor, struct op_unwind_guide *guide)
{
	enum op_step step;

	if (guide && guide->step(guide, cursor, &step))
		return arrive(cursor, step);
	return op_unwind_cursor_step(cursor);
}

/* Would an unwind table have led on from the frame at which the cursor has stopped? */
static bool lacks_table(const struct op_unwind_cursor *cursor)
{
	return cursor->rule->kind == OP_RULE_NONE && !cursor->frame.needed_up_to &&
	       !is_generated(cursor->mapping) &&
	       (cursor->frame.state->arch != &op_arch_arm || cursor->arm_layout.lacks_table);
}

bool op_unwind(const struct op_address_space *space, const struct op_user_state *state,
	       struct op_unwind_guide *guide, uint64_t *frames, uint32_t limit, uint32_t *depth,
	       uint64_t *needed_up_to)
{
	const uint32_t innermost = *depth;
	struct op_unwind_cursor cursor;

	*needed_up_to = 0;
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
		const enum op_step step = guided_step(&cursor, guide);

		*needed_up_to = cursor.frame.needed_up_to;
		if (step == OP_STEP_FAILED && lacks_table(&cursor))
			cursor.mapping->mapped.image_path->image->cuts_for_lack_of_table++;
		if (step == OP_STEP_END || step == OP_STEP_FAILED)
			return step == OP_STEP_END;
	}
	return false;
}
