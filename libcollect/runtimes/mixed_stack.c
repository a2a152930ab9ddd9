// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/mixed_stack.h"

static struct op_mixed_stack *mixed_of(struct op_runtime_stack *stack)
{
	return OP_CONTAINER_OF(stack, struct op_mixed_stack, stack);
}

static bool visit_frame(struct op_unwind_guide *guide, struct op_unwind_cursor *cursor,
			enum op_step *ret)
{
	struct op_mixed_stack *mixed = OP_CONTAINER_OF(guide, struct op_mixed_stack, guide);
	const struct op_runtime *runtime = mixed->process->context->runtime;
	struct op_native_frame *frame = &cursor->frame;
	struct op_host_frame *host = &mixed->native[mixed->stack.native_count++];

	*host = (struct op_host_frame){ .pc = frame->registers.pc,
					.sp = *op_frame_sp(frame),
					.fp = *op_frame_fp(frame) };
	if (host > mixed->native)
		host[-1].sp_end = host->sp;
	const bool has_stepped =
		runtime->step && runtime->step(mixed->process, &mixed->stack, cursor, ret);

	if (!mixed->stack.leaf_only || !mixed->added_count)
		return has_stepped;
	*ret = OP_STEP_FAILED;
	return true;
}

void op_mixed_stack_begin(struct op_mixed_stack *mixed, struct op_runtime_process *process,
			  struct op_frame_names *names, const struct op_sample *sample)
{
	mixed->stack = (struct op_runtime_stack){ .sample = sample,
						  .native = mixed->native,
						  .leaf_only = !sample->frames };
	mixed->guide.step = visit_frame;
	mixed->process = process;
	mixed->names = names;
	mixed->added_count = 0;
	/* One place is left for the frame that marks a cut. */
	mixed->most_added = mixed->stack.leaf_only ?
				    1 :
				    OP_MIN(process->context->stack_depth ?: UINT32_MAX,
					   (uint32_t)OP_MAX_FRAMES - 1);
	mixed->is_cut = false;
}

static void take_addresses(struct op_mixed_stack *mixed, const struct op_sample *native)
{
	size_t *count = &mixed->stack.native_count;

	if (!native->frames && native->kind == OP_SAMPLE_USER)
		mixed->native[(*count)++] = (struct op_host_frame){ .pc = native->address };
	for (size_t i = native->kernel_depth;
	     native->frames && i < native->depth && *count < OP_MAX_FRAMES; i++)
		mixed->native[(*count)++] = (struct op_host_frame){ .pc = native->frames[i] };
}

void op_mixed_stack_end_walk(struct op_mixed_stack *mixed, const struct op_sample *native,
			     uint64_t needed_up_to)
{
	mixed->stack.reached_root = native->frames && !native->stack_cut;
	if (!mixed->stack.native_count)
		take_addresses(mixed, native);
	/* The rules give the end of the frame at which the copy ran out, though not its caller. */
	for (size_t i = 0; i < mixed->stack.native_count; i++) {
		struct op_host_frame *frame = &mixed->native[i];

		if (frame->sp && !frame->sp_end && needed_up_to > frame->sp)
			frame->sp_end = needed_up_to;
	}
}

size_t op_runtime_find_host(const struct op_runtime_stack *stack, uint64_t address)
{
	for (size_t i = 0; i < stack->native_count; i++) {
		if (address >= stack->native[i].sp && address < stack->native[i].sp_end)
			return i;
	}
	return OP_NO_HOST;
}

/* The frames are kept in the order of their hosts, in which they nearly always come. */
static void insert(struct op_mixed_stack *mixed, struct op_added_frame frame)
{
	size_t at = mixed->added_count++;

	for (; at && mixed->added[at - 1].host > frame.host; at--)
		mixed->added[at] = mixed->added[at - 1];
	mixed->added[at] = frame;
}

bool op_runtime_add_frame(struct op_runtime_stack *stack, size_t host,
			  const struct op_runtime_function *function, uint32_t line)
{
	struct op_mixed_stack *mixed = mixed_of(stack);

	if (mixed->is_cut || mixed->added_count >= mixed->most_added) {
		op_runtime_cut_frames(stack);
		return false;
	}
	insert(mixed,
	       (struct op_added_frame){ op_frame_names_add(mixed->names, function, line), host });
	return !stack->leaf_only;
}

/* Without a frame to mark the gap, the host's caller would seem to call the last frame added. */
void op_runtime_cut_frames(struct op_runtime_stack *stack)
{
	static const struct op_runtime_function gap = { "[unknown callers]", "", 0 };
	struct op_mixed_stack *mixed = mixed_of(stack);

	if (mixed->added_count && !mixed->is_cut && !stack->leaf_only)
		insert(mixed, (struct op_added_frame){ op_frame_names_add(mixed->names, &gap, 0),
						       mixed->added[mixed->added_count - 1].host });
	mixed->is_cut = true;
}

static void join_leaf(const struct op_mixed_stack *mixed, struct op_image_path *where,
		      struct op_live_stack *stack)
{
	const bool is_innermost =
		mixed->stack.sample->kind == OP_SAMPLE_USER && mixed->added[0].host == 0;

	stack->frames[1] = stack->frames[0];
	stack->frames[is_innermost ? 0 : 1] = (struct op_live_frame){ where, mixed->added[0].key };
	stack->depth = 2;
}

static void put(struct op_live_stack *stack, size_t at, struct op_live_frame frame)
{
	if (at < OP_MAX_FRAMES)
		stack->frames[at] = frame;
}

/* The stack is rebuilt in place, from its outermost frame inwards. */
static void join_all(const struct op_mixed_stack *mixed, struct op_image_path *where,
		     struct op_live_stack *stack)
{
	const size_t first_user = mixed->stack.sample->kernel_depth;
	const size_t hosts = stack->depth > first_user ? stack->depth - first_user : 0;
	size_t added = mixed->added_count, native = stack->depth;

	while (added && !stack->cut && mixed->added[added - 1].host >= hosts)
		added--;
	stack->cut |= mixed->is_cut || native + added > OP_MAX_FRAMES;
	stack->depth = OP_MIN(native + added, (size_t)OP_MAX_FRAMES);
	for (; added; added--) {
		const struct op_added_frame *frame = &mixed->added[added - 1];

		for (; frame->host < hosts && native > first_user + frame->host; native--)
			put(stack, native + added - 1, stack->frames[native - 1]);
		put(stack, native + added - 1, (struct op_live_frame){ where, frame->key });
	}
}

void op_mixed_stack_join(struct op_mixed_stack *mixed, struct op_image_path *where,
			 struct op_live_stack *stack)
{
	if (!mixed->stack.leaf_only)
		join_all(mixed, where, stack);
	else if (mixed->added_count)
		join_leaf(mixed, where, stack);
}
