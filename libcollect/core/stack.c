// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/core/stack.h"

#include <stdio.h>

#include "libcollect/core/locate.h"
#include "libcollect/unwind/unwind.h"

enum { MOST_FRAMES_WITHOUT_STACKS = 8 };

/* A copy of @sample whose addresses go on from the kernel's into its process. */
static struct op_sample unwound(struct op_collector *collector, const struct op_process *process,
				const struct op_sample *sample, struct op_unwind_guide *guide,
				uint64_t *needed_up_to)
{
	struct op_sample whole = *sample;

	memcpy(collector->unwound, sample->frames, sample->kernel_depth * sizeof(*sample->frames));
	whole.frames = collector->unwound;
	whole.depth = sample->kernel_depth;
	whole.stack_cut =
		!process || (sample->kernel_depth && sample->stack_cut) ||
		!op_unwind(&process->space, sample->user, guide, collector->unwound,
			   OP_MIN(collector->options.stack_depth, (uint32_t)OP_MAX_FRAMES),
			   &whole.depth, needed_up_to);
	if (whole.stack_cut)
		op_fill_stack_gap(&collector->stack_gaps, collector->options.helpers, sample,
				  *needed_up_to);
	return whole;
}

/* A stack mostly goes back and forth between two mappings, so the last two are tried first. */
static struct op_mapping *find_mapping(const struct op_address_space *space, uint64_t address,
				       struct op_mapping *recent[2])
{
	if (recent[0] && op_mapping_holds(recent[0], address))
		return recent[0];
	struct op_mapping *found = recent[1] && op_mapping_holds(recent[1], address) ?
					   recent[1] :
					   op_address_space_find(space, address);

	recent[1] = recent[0];
	return recent[0] = found;
}

/*
 * Returns the depth. The first address that is in no code ends the stack, because it and all that
 * follow it were read from a register that was not a frame pointer.
 */
static size_t locate_callers(struct op_collector *collector, const struct op_process *process,
			     const struct op_sample *sample)
{
	size_t limit = OP_MIN(sample->depth, (uint32_t)OP_MAX_FRAMES);
	struct op_live_frame *frames = collector->stack.frames;
	struct op_mapping *recent[2] = { 0 };
	size_t depth = 1;

	/* A return address can lie past the end of its function, so the byte before it is used. */
	for (; depth < limit && depth < sample->kernel_depth; depth++) {
		frames[depth] = op_locate_in_kernel(collector, sample, sample->frames[depth] - 1);
		if (!frames[depth].image_path)
			return depth;
	}
	for (; process && depth < limit; depth++) {
		const uint64_t address = sample->frames[depth] - (depth != sample->kernel_depth);
		struct op_mapping *mapping = find_mapping(&process->space, address, recent);

		if (!mapping || !op_locate_in_mapping(collector, process, sample, mapping, address,
						      &frames[depth]))
			break;
	}
	return depth;
}

/* Walk the little that was copied of the stack, only so that a runtime sees its frames. */
static void walk_to_runtime(struct op_collector *collector, const struct op_process *process,
			    const struct op_sample *sample, struct op_mixed_stack *mixed)
{
	uint64_t needed_up_to = 0;
	uint32_t depth = 0;

	if (sample->user)
		op_unwind(&process->space, sample->user, &mixed->guide, collector->unwound,
			  MOST_FRAMES_WITHOUT_STACKS, &depth, &needed_up_to);
	op_mixed_stack_end_walk(mixed, sample, needed_up_to);
}

/* A few cuts, as in the start-up of a program, are not worth a notice. */
static void ask_for_table(const struct op_collector *collector, const struct op_arch *arch,
			  const struct op_image_path *last)
{
	enum { CUTS_BEFORE_NOTICE = 10 };
	char hint[128];

	if (!arch || !arch->table_option || !last || last->image->has_asked_for_table ||
	    last->image->cuts_for_lack_of_table < CUTS_BEFORE_NOTICE)
		return;
	last->image->has_asked_for_table = true;
	snprintf(hint, sizeof(hint), "Build it, and the libraries linked into it, with %s.",
		 arch->table_option);
	op_notify(collector->options.notices, hint,
		  "stacks are cut in %s, at code that has no unwind table", last->path);
}

static void build_native_stack(struct op_collector *collector, const struct op_process *process,
			       const struct op_sample *sample, struct op_mixed_stack *mixed)
{
	struct op_live_stack *stack = &collector->stack;
	uint64_t needed_up_to = 0;
	const struct op_sample native =
		sample->user ? unwound(collector, process, sample, mixed ? &mixed->guide : NULL,
				       &needed_up_to) :
			       *sample;

	stack->depth = locate_callers(collector, process, &native);
	stack->cut = native.stack_cut || stack->depth < native.depth;
	if (stack->cut && sample->user)
		ask_for_table(collector, sample->user->arch,
			      stack->frames[stack->depth - 1].image_path);
	if (mixed)
		op_mixed_stack_end_walk(mixed, &native, needed_up_to);
}

void op_build_stack(struct op_collector *collector, const struct op_process *process,
		    const struct op_sample *sample)
{
	struct op_mixed_stack *mixed =
		op_may_have_runtime(process) ?
			op_runtimes_begin_stack(collector->runtimes, sample) :
			NULL;

	collector->stack.depth = 1;
	if (sample->frames)
		build_native_stack(collector, process, sample, mixed);
	else if (mixed)
		walk_to_runtime(collector, process, sample, mixed);
	if (mixed)
		op_runtimes_finish_stack(collector->runtimes, &collector->stack);
	else if (op_may_have_runtime(process))
		op_runtimes_count_left_native(process, op_jits_has_file(&collector->jits, process),
					      collector->window.fates.left_native);
}
