// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/node/node.h"

#include "libcollect/runtimes/bpf/program.h"
#include "libcollect/runtimes/node/stack.h"
#include "libcollect/runtimes/node/versions.h"
#include "libutil/hash.h"
#include "libutil/text.h"

/* Distributions add to the name, as in nodejs, node-22 and libnode.so.127. */
static bool is_named(const char *base_name)
{
	const char *rest = op_skip_prefix(base_name, "libnode.so")     ?:
				   op_skip_prefix(base_name, "nodejs") ?:
				   op_skip_prefix(base_name, "node");

	return rest && !rest[strspn(rest, "-.0123456789")];
}

static int start(struct op_runtime_context *context, struct op_error *err)
{
	context->state = malloc(sizeof(struct op_node_stack));
	return context->state ? 0 : op_fail_memory(err);
}

static void stop(struct op_runtime_context *context)
{
	free(context->state);
}

/* A build is an op_bpf_walk, whose version is a hash of its table. */
static int open_build(struct op_runtime_context *context, const struct op_runtime_file *file,
		      struct op_error *err, void **ret)
{
	struct op_v8_table table;

	OP_TRY(op_v8_table_of(file, err, &table));
	/* A failure here is remembered, so each new process does not load the program again. */
	OP_TRY(op_bpf_attach(context->source, err));
	struct op_bpf_walk *walk = calloc(1, sizeof(*walk));

	if (!walk)
		return op_fail_memory(err);
	memcpy(walk->table, &table, sizeof(table));
	walk->walker = OP_WALKER_NODE;
	walk->version = (uint32_t)op_hash_bytes(&table, sizeof(table));
	*ret = walk;
	return 0;
}

static void close_build(OP_UNUSED struct op_runtime_context *context, void *build)
{
	free(build);
}

static int attach(struct op_runtime_process *process, struct op_error *err)
{
	return op_bpf_walk_executable(process->context->source, process->process, process->build,
				      err);
}

/* The sample's record, if it was made with the table of this process's build. */
static const struct op_bpf_record *record_of(const struct op_runtime_process *process,
					     const struct op_runtime_stack *stack)
{
	const struct op_bpf_record *record = stack->sample->copied;
	const struct op_bpf_walk *walk = process->build;

	return record && record->walker == walk->walker && record->version == walk->version ?
		       record :
		       NULL;
}

static bool step(struct op_runtime_process *process, struct op_runtime_stack *stack,
		 struct op_unwind_cursor *cursor, enum op_step *ret)
{
	const struct op_bpf_record *record = record_of(process, stack);
	struct op_node_stack *node = process->context->state;

	/* The record alone gives the innermost function. */
	if (stack->leaf_only) {
		*ret = OP_STEP_FAILED;
		return true;
	}
	if (record && stack->native_count == 1)
		op_node_stack_read(node, record);
	return record && op_node_stack_step(node, cursor, ret);
}

static void finish(struct op_runtime_process *process, struct op_runtime_stack *stack)
{
	const struct op_bpf_record *record = record_of(process, stack);
	struct op_node_stack *node = process->context->state;

	if (!record)
		return;
	op_node_stack_read(node, record);
	op_node_stack_join(node, &process->process->space, stack);
}

const struct op_runtime op_node_runtime = {
	.id = OP_RUNTIME_NODE,
	.symbol = OP_V8_MAJOR_SYMBOL,
	.elf_machines = { EM_X86_64 },
	.is_named = is_named,
	.start = start,
	.stop = stop,
	.open_build = open_build,
	.close_build = close_build,
	.attach = attach,
	.step = step,
	.finish = finish,
};
