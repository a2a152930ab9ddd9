// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/unwind/go.h"

#include "libcollect/unwind/code.h"
#include "libutil/text.h"

enum { MAX_FRAME_BYTES = 1 << 30 };

/* These go by name, since Go 1.16 has no flags and each release numbers its functions anew. */
static const struct {
	const char *name;
	enum op_layout_kind kind;
} runtime_functions[] = {
	{ "goexit", OP_LAYOUT_OUTERMOST },
	{ "mstart", OP_LAYOUT_OUTERMOST },
	{ "rt0_go", OP_LAYOUT_OUTERMOST },
	/* The scheduler's stack starts afresh here, and its work belongs to no goroutine. */
	{ "mcall", OP_LAYOUT_OUTERMOST },
	{ "morestack", OP_LAYOUT_GO_DETACHED },
	{ "systemstack", OP_LAYOUT_GO_SWITCH },
	{ "asmcgocall", OP_LAYOUT_GO_SWITCH },
	{ "cgocallback", OP_LAYOUT_GO_SWITCH },
	{ "nanotime1", OP_LAYOUT_GO_SWITCH },
	{ "walltime", OP_LAYOUT_GO_SWITCH },
	{ "walltime1", OP_LAYOUT_GO_SWITCH },
	{ "asyncPreempt", OP_LAYOUT_GO_INJECTED },
	/* Go takes this for an outermost frame, but the kernel's signal frame lies beyond it. */
	{ "sigtramp", OP_LAYOUT_GO },
};

static enum op_layout_kind kind_of(struct op_go_table *table, const struct op_go_function *function)
{
	char name[32] = "";

	op_go_function_name(table, function, name, sizeof(name));
	const char *in_runtime = op_skip_prefix(name, "runtime.");
	/* A wrapper between Go's two calling conventions has the name of the function it calls. */
	const bool may_be_assembly =
		table->module.format == OP_GO_1_16 || function->flags & OP_GO_ASSEMBLY;

	for (size_t i = 0; in_runtime && may_be_assembly && i < OP_COUNT_OF(runtime_functions);
	     i++) {
		if (!strcmp(in_runtime, runtime_functions[i].name))
			return runtime_functions[i].kind;
	}
	if (function->flags & OP_GO_OUTERMOST)
		return OP_LAYOUT_OUTERMOST;
	return function->flags & OP_GO_WRITES_SP ? OP_LAYOUT_GO_SWITCH : OP_LAYOUT_GO;
}

bool op_go_layout(struct op_go_table *table, const struct op_arch *arch, uint64_t address,
		  struct op_layout *ret)
{
	struct op_go_function function;
	uint32_t frame_size;

	if (!op_go_function_at(table, address, &function) ||
	    !op_go_frame_size(table, &function, address, &frame_size) ||
	    frame_size > MAX_FRAME_BYTES)
		return false;
	const int32_t size = (int32_t)frame_size;

	*ret = (struct op_layout){ .kind = kind_of(table, &function),
				   .entry_distance = (uint32_t)(address - function.start),
				   .frame_pointer = op_value_of(OP_FP, 0) };
	if (arch->link_register) {
		ret->stack_pointer = op_value_of(OP_SP, size);
		ret->return_address = size ? op_value_at(OP_SP, 0) : op_value_of(OP_LINK, 0);
	} else {
		ret->stack_pointer = op_value_of(OP_SP, size + arch->word_size);
		ret->return_address = op_value_at(OP_SP, size);
	}
	if (size && arch->follows_go_frame_records)
		ret->frame_pointer = op_value_at(OP_SP, size - arch->word_size);
	return true;
}

/*
 * The frame pointer still leads into the stack that was left, but only some of these functions make
 * a frame record. The call before the record's return address shows whose record it is. If it is
 * the caller's, the caller's own return address is not in the sample, and its code gives the place.
 */
static enum op_step step_to_other_stack(struct op_native_frame *frame,
					const struct op_mapping *mapping, uint64_t entry)
{
	const struct op_arch *arch = frame->state->arch;
	struct op_native_frame next = *frame;

	if (!arch->follows_go_frame_records || op_step_by_frame_pointer(&next) != OP_STEP_CALLER ||
	    next.registers.pc <= mapping->start || next.registers.pc > mapping->end)
		return OP_STEP_FAILED;
	const struct op_call call = op_call_before(mapping, arch, next.registers.pc);

	if (call.kind != OP_CALL_DIRECT || call.target < mapping->start ||
	    call.target >= mapping->end)
		return OP_STEP_FAILED;
	if (call.target == entry) {
		*frame = next;
		return OP_STEP_CALLER;
	}
	frame->registers.pc = op_go_call_site(mapping, arch, call.target, entry);
	frame->owns_frame_record = true;
	return frame->registers.pc ? OP_STEP_CALLER : OP_STEP_FAILED;
}

static enum op_step step_within_stack(struct op_native_frame *frame, struct op_layout layout)
{
	if (!layout.frame_pointer.is_loaded || op_layout_has_frame_record(frame, &layout))
		return op_step_by_layout(frame, &layout);
	/* In a prologue the frame has its size before the frame pointer is saved in it. */
	if (frame->pc_is_exact)
		layout.frame_pointer = op_value_of(OP_FP, 0);
	/* A function that is making a call has made its frame record. */
	else if (frame->sp_is_lower_bound)
		return op_step_by_frame_pointer(frame);
	return op_step_by_layout(frame, &layout);
}

enum op_step op_step_out_of_go(struct op_native_frame *frame, const struct op_mapping *mapping,
			       const struct op_layout *layout)
{
	const uint64_t address = frame->registers.pc - !frame->pc_is_exact;

	/* Beyond the copy, a function with no frame is passed as one that has changed stacks is. */
	if (layout->kind == OP_LAYOUT_GO_SWITCH ||
	    (layout->kind == OP_LAYOUT_GO && frame->chain_index &&
	     !layout->frame_pointer.is_loaded))
		return step_to_other_stack(frame, mapping, address - layout->entry_distance);
	if (layout->kind == OP_LAYOUT_GO)
		return step_within_stack(frame, *layout);
	/* With a link register the runtime also moves the stack pointer, which no table shows. */
	if (layout->kind == OP_LAYOUT_GO_INJECTED && !frame->state->arch->link_register &&
	    step_within_stack(frame, *layout) == OP_STEP_CALLER)
		return OP_STEP_INTERRUPTED;
	return OP_STEP_FAILED;
}
