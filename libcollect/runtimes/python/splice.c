// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One call of the evaluator runs a group of frames, and is their host. From 3.10 the group has an
 * address in that call's stack. Without one, the calls are counted.
 */
#include "libcollect/runtimes/python/splice.h"

#include "libcollect/runtimes/python/lines.h"

struct splice {
	const struct op_runtime_process *process;
	const struct op_python_build *build;
	struct op_runtime_stack *stack;
	uint64_t evaluator_size; /* if not 0, any frame with this much stack counts as a call */
	bool is_aligned; /* the calls were matched from the root, so the addresses are not needed */
	size_t next_host; /* the native frames before this one have been passed */
};

static bool is_in_evaluator(const struct splice *splice, size_t index)
{
	const uint64_t address =
		splice->stack->native[index].pc - (index > 0) - splice->process->bias;
	const struct op_runtime_symbol *parts = splice->build->evaluator;

	return address - parts[0].address < parts[0].size ||
	       address - parts[1].address < parts[1].size;
}

static uint64_t stack_size(const struct op_host_frame *frame)
{
	return frame->sp_end ? frame->sp_end - frame->sp : 0;
}

/* The first call of the evaluator from the native frame @index outwards, or OP_NO_HOST. */
static size_t find_call(const struct splice *splice, size_t index)
{
	for (; index < splice->stack->native_count; index++) {
		if (is_in_evaluator(splice, index) ||
		    (splice->evaluator_size &&
		     stack_size(&splice->stack->native[index]) == splice->evaluator_size))
			return index;
	}
	return OP_NO_HOST;
}

static size_t count_calls(const struct splice *splice, size_t *outermost)
{
	size_t count = 0;

	for (size_t at = 0; (at = find_call(splice, at)) != OP_NO_HOST; count++)
		*outermost = at++;
	return count;
}

static size_t count_groups(struct op_bpf_reader reader)
{
	struct op_copied_frame frame;
	size_t count = 0;

	while (op_bpf_next_frame(&reader, &frame))
		count += (frame.flags & OP_PYTHON_ENDS_GROUP) != 0;
	return count;
}

/* With both stacks whole, match the calls to @groups from the root. False if they cannot be. */
static bool align_calls(struct splice *splice, size_t groups)
{
	size_t outermost = 0, calls = count_calls(splice, &outermost);

	/* In a stripped file, the evaluator's cold part is known only by its frame's size. */
	if (calls && calls < groups) {
		splice->evaluator_size = stack_size(&splice->stack->native[outermost]);
		if (count_calls(splice, &outermost) == groups)
			return true;
		splice->evaluator_size = 0;
	}
	/* The innermost call has no frame while it begins and ends. */
	if (calls == groups + 1)
		splice->next_host = find_call(splice, 0) + 1;
	return calls == groups || calls == groups + 1;
}

/* Find the host of the group that @reader is at, and pass it. */
static size_t take_host(struct splice *splice, struct op_bpf_reader reader)
{
	struct op_copied_frame frame = { 0 };
	size_t host;

	while (!(frame.flags & OP_PYTHON_ENDS_GROUP) && op_bpf_next_frame(&reader, &frame))
		;
	if (frame.stack_address && splice->stack->sample->user && !splice->is_aligned)
		host = op_runtime_find_host(splice->stack, frame.stack_address);
	else
		host = OP_NO_HOST;
	/* A frame whose end is unknown, as the last of a cut stack may be, holds no address. */
	if (host == OP_NO_HOST)
		host = find_call(splice, splice->next_host);
	splice->next_host = host == OP_NO_HOST ? OP_NO_HOST : host + 1;
	return host;
}

/* From 3.13, a made-up function of this name and file calls a class's real __init__. */
static bool is_shim(const struct op_runtime_function *function)
{
	return !strcmp(function->name, "__init__") && !strcmp(function->file, "__init__");
}

/* False once no more frames are wanted. */
static bool add_frame(const struct splice *splice, size_t host, const struct op_copied_frame *frame)
{
	char name[OP_COPIED_STRING_SIZE], file[OP_COPIED_STRING_SIZE];
	const struct op_runtime_function function = {
		op_copied_string(&frame->texts[OP_TEXT_NAME], name),
		op_copied_string(&frame->texts[OP_TEXT_FILE], file),
		frame->first_line,
	};

	return !frame->texts[OP_TEXT_NAME].bytes || is_shim(&function) ||
	       op_runtime_add_frame(splice->stack, host, &function,
				    op_python_line(splice->build->table->lines, frame));
}

bool op_python_is_evaluating(const struct op_runtime_process *process,
			     struct op_runtime_stack *stack)
{
	const struct splice splice = { .process = process,
				       .build = process->build,
				       .stack = stack };

	return find_call(&splice, 0) != OP_NO_HOST;
}

void op_python_splice(struct op_runtime_process *process, struct op_runtime_stack *stack)
{
	const struct op_bpf_record *record = stack->sample->copied;
	struct splice splice = { .process = process, .build = process->build, .stack = stack };
	const struct op_python_table *table = splice.build->table;

	if (!record || record->walker != OP_WALKER_PYTHON || record->version != table->minor)
		return;
	struct op_bpf_reader reader = op_bpf_reader_over(record);

	/* 3.10 links a frame and its cframe at different moments, so counting is surer. */
	if (table->entries <= OP_PYTHON_EACH_FRAME && record->is_whole && stack->reached_root) {
		splice.is_aligned = align_calls(&splice, count_groups(reader));
		if (!splice.is_aligned && table->entries == OP_PYTHON_UNMARKED) {
			op_runtime_cut_frames(stack);
			return;
		}
	}
	while (op_cursor_left(&reader.cursor)) {
		const size_t host = take_host(&splice, reader);
		struct op_copied_frame frame = { 0 };

		if (host == OP_NO_HOST && stack->reached_root)
			break;
		while (!(frame.flags & OP_PYTHON_ENDS_GROUP) &&
		       op_bpf_next_frame(&reader, &frame)) {
			if (!add_frame(&splice, host, &frame))
				return;
		}
	}
	if (!record->is_whole || reader.cursor.failed || op_cursor_left(&reader.cursor))
		op_runtime_cut_frames(stack);
}
