// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/python/python.h"

#include "libcollect/runtimes/bpf/program.h"
#include "libcollect/runtimes/python/splice.h"
#include "libutil/cleanup.h"
#include "libutil/text.h"

/* uWSGI is often linked with the interpreter's static library. */
static bool is_named(const char *base_name)
{
	return op_skip_prefix(base_name, "python") || op_skip_prefix(base_name, "libpython") ||
	       op_skip_prefix(base_name, "uwsgi");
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

static void close_build(struct op_runtime_context *context, void *build)
{
	(void)context;
	free(build);
}

static int attach(struct op_runtime_process *process, struct op_error *err)
{
	const struct op_python_build *build = process->build;
	struct op_bpf_walk walk = { .walker = OP_WALKER_PYTHON, .version = build->table->minor };

	memcpy(walk.table, build->table, sizeof(*build->table));
	return op_bpf_walk_executable(process->context->source, process->process, &walk, err);
}

const struct op_runtime op_python_runtime = {
	.id = OP_RUNTIME_PYTHON,
	.symbol = OP_PYTHON_EVALUATOR,
	.elf_machines = { EM_X86_64 },
	.is_named = is_named,
	.open_build = open_build,
	.close_build = close_build,
	.attach = attach,
	.finish = op_python_splice,
};
