// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/bpf/early.h"

#include <stdio.h>

#include "libcollect/runtimes/bpf/loader.h"
#include "libcollect/runtimes/registry.h"
#include "libutil/file.h"
#include "libutil/text.h"

enum { RUNTIMES_WITH_WALKERS = 1 << OP_RUNTIME_PYTHON | 1 << OP_RUNTIME_NODE };

enum { LINE_MAX_BYTES = 256 };

static bool names_interpreter(unsigned int wanted, const char *text)
{
	char copy[LINE_MAX_BYTES], *rest = copy;

	snprintf(copy, sizeof(copy), "%s", text);
	for (const char *word; (word = strsep(&rest, " \t"));) {
		const char *slash = strrchr(word, '/');

		for (const struct op_runtime *const *known = op_known_runtimes; *known; known++) {
			if (wanted & 1U << (*known)->id &&
			    (*known)->is_named(slash ? slash + 1 : word))
				return true;
		}
	}
	return false;
}

/* The command may be an interpreter, a script for one, or a wrapper such as `env python3`. */
static bool runs_interpreter(unsigned int wanted, const struct op_recorder_options *options)
{
	char line[LINE_MAX_BYTES];

	if (!options->command)
		return false;
	for (const char *const *word = options->command; *word; word++) {
		if (names_interpreter(wanted, *word))
			return true;
	}
	return op_read_first_line(options->command_path, line, sizeof(line)) &&
	       op_skip_prefix(line, "#!") && names_interpreter(wanted, line);
}

struct op_bpf_program op_bpf_load_early(const struct op_recorder_options *options)
{
	const unsigned int wanted = options->runtimes & RUNTIMES_WITH_WALKERS;
	const bool inherits = options->scope != OP_SCOPE_SYSTEM && !options->cgroup_count;
	struct op_bpf_program program = OP_NO_BPF_PROGRAM;

	if (wanted && (inherits || runs_interpreter(wanted, options)))
		op_bpf_load(NULL, &program);
	return program;
}
