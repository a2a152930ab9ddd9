// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/bpf/early.h"

#include "libcollect/runtimes/bpf/loader.h"
#include "libcollect/runtimes/bpf/program.h"
#include "libcollect/runtimes/registry.h"
#include "libutil/text.h"

enum { RUNTIMES_WITH_WALKERS = 1 << OP_RUNTIME_PYTHON | 1 << OP_RUNTIME_NODE };

/*
 * The recorder reads a new process's libraries before it tells the program of the process, and a
 * short script is well under way by then. A wrong guess only gives records of another `version`.
 */
static void guess_walk(const struct op_bpf_program *program, const struct op_runtime *runtime,
		       const char *path)
{
	struct op_bpf_walk walk;
	struct stat status;

	if (runtime->guess_walk && stat(path, &status) == 0 &&
	    runtime->guess_walk(op_base_name(path), &walk))
		op_bpf_set_walk(program, &status, &walk);
}

struct op_bpf_program op_bpf_load_early(const struct op_recorder_options *options,
					const struct op_expected_runtimes *expected)
{
	const unsigned int wanted = options->runtimes & RUNTIMES_WITH_WALKERS;
	const bool inherits = options->scope != OP_SCOPE_SYSTEM && !options->cgroup_count;
	struct op_bpf_program program = OP_NO_BPF_PROGRAM;

	if (wanted && (inherits || expected->ids & wanted))
		op_bpf_load(NULL, &program);
	if (program.fd < 0)
		return program;
	for (const struct op_runtime *const *known = op_known_runtimes; *known; known++)
		guess_walk(&program, *known, expected->paths[(*known)->id]);
	return program;
}
