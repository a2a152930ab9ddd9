// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/bpf/early.h"

#include "libcollect/runtimes/bpf/loader.h"
#include "libcollect/runtimes/bpf/program.h"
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

	if (runtime->guess_walk && runtime->guess_walk(op_base_name(path), &walk) &&
	    stat(path, &status) == 0)
		op_bpf_set_walk(program, &status, &walk);
}

struct op_bpf_program op_bpf_load_early(const struct op_recorder_options *options,
					const struct op_expected_runtime *expected)
{
	const unsigned int wanted = options->runtimes & RUNTIMES_WITH_WALKERS;
	const bool inherits = options->scope != OP_SCOPE_SYSTEM && !options->cgroup_count;
	const bool expects_walk = expected->runtime && wanted & 1U << expected->runtime->id;
	struct op_bpf_program program = OP_NO_BPF_PROGRAM;

	if (expects_walk || (wanted && inherits))
		op_bpf_load(NULL, &program);
	if (expects_walk && program.fd >= 0)
		guess_walk(&program, expected->runtime, expected->path);
	return program;
}
