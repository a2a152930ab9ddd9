// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/python/python.h"

#include "libcollect/runtimes/bpf/program.h"
#include "libcollect/runtimes/python/splice.h"
#include "libmachine/record_clock.h"
#include "libutil/cleanup.h"
#include "libutil/text.h"

/* A process is given up on if this many samples of its evaluator come before any frame. */
enum { MOST_BLIND_SAMPLES = 100 };

struct python_process {
	uint64_t walked_since;
	uint32_t blind_samples;
	bool had_frames;
};

/* uWSGI is often linked with the interpreter's static library. */
static bool is_named(const char *base_name)
{
	return op_skip_prefix(base_name, "python") || op_skip_prefix(base_name, "libpython") ||
	       op_skip_prefix(base_name, "uwsgi");
}

static struct op_bpf_walk walk_with(const struct op_python_table *table)
{
	struct op_bpf_walk walk = { .walker = OP_WALKER_PYTHON, .version = table->minor };

	memcpy(walk.table, table, sizeof(*table));
	return walk;
}

static bool guess_walk(const char *base_name, struct op_bpf_walk *ret)
{
	const char *digits = op_skip_prefix(base_name, "python3.");
	uint64_t minor;

	if (!digits || !op_parse_u64(digits, 10, &minor) || !op_python_table_of(minor))
		return false;
	*ret = walk_with(op_python_table_of(minor));
	return true;
}

static int open_build(struct op_runtime_context *context, const struct op_runtime_file *file,
		      struct op_error *err, void **ret)
{
	OP_AUTO_FREE struct op_python_build *build = malloc(sizeof(*build));

	if (!build)
		return op_fail_memory(err);
	OP_TRY(op_python_build_read(file, err, build));
	OP_TRY(op_bpf_attach(context->source, err));
	*ret = OP_TAKE(build);
	return 0;
}

static void close_build(OP_UNUSED struct op_runtime_context *context, void *build)
{
	free(build);
}

static int attach(struct op_runtime_process *process, struct op_error *err)
{
	const struct op_python_build *build = process->build;
	const struct op_bpf_walk walk = walk_with(build->table);

	OP_TRY(op_bpf_walk_executable(process->context->source, process->process, &walk, err));
	struct python_process *python = malloc(sizeof(*python));

	if (!python)
		return op_fail_memory(err);
	*python = (struct python_process){ .walked_since = (uint64_t)op_record_clock() };
	process->state = python;
	return 0;
}

static void detach(struct op_runtime_process *process)
{
	free(process->state);
}

static void finish(struct op_runtime_process *process, struct op_runtime_stack *stack)
{
	const struct op_sample *sample = stack->sample;
	struct python_process *python = process->state;
	struct op_error err;

	op_python_splice(process, stack);
	python->had_frames |= sample->copied && sample->copied->len;
	if (python->had_frames || sample->time < python->walked_since ||
	    !op_python_is_evaluating(process, stack) ||
	    ++python->blind_samples < MOST_BLIND_SAMPLES)
		return;
	op_runtime_leave_native(process,
				op_fail(&err, ENOTSUP, "the BPF program finds no frames in %s",
					process->process->app->path),
				&err);
}

const struct op_runtime op_python_runtime = {
	.id = OP_RUNTIME_PYTHON,
	.symbol = OP_PYTHON_EVALUATOR,
	.elf_machines = { EM_X86_64 },
	.is_named = is_named,
	.guess_walk = guess_walk,
	.open_build = open_build,
	.close_build = close_build,
	.attach = attach,
	.detach = detach,
	.finish = finish,
};
