// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/bpf/early.h"

#include <limits.h>
#include <stdio.h>

#include "libcollect/runtimes/bpf/loader.h"
#include "libcollect/runtimes/bpf/program.h"
#include "libcollect/runtimes/registry.h"
#include "libutil/file.h"
#include "libutil/program_path.h"
#include "libutil/text.h"

enum { RUNTIMES_WITH_WALKERS = 1 << OP_RUNTIME_PYTHON | 1 << OP_RUNTIME_NODE };

enum { SCRIPT_LINE_BYTES = 256 };

/* A word of the command that may be an interpreter. */
struct interpreter {
	const struct op_runtime *runtime; /* NULL if there is none */
	char word[PATH_MAX];
};

static bool find_in_text(unsigned int wanted, const char *text, struct interpreter *ret)
{
	for (size_t len; *(text += strspn(text, " \t")); text += len) {
		len = strcspn(text, " \t");
		snprintf(ret->word, sizeof(ret->word), "%.*s", (int)len, text);
		for (const struct op_runtime *const *known = op_known_runtimes; *known; known++) {
			if (wanted & 1U << (*known)->id &&
			    (*known)->is_named(op_base_name(ret->word))) {
				ret->runtime = *known;
				return true;
			}
		}
	}
	return false;
}

/* The command may be a script, an interpreter, or a wrapper such as `timeout 5 python3`. */
static void find_in_command(unsigned int wanted, const struct op_recorder_options *options,
			    struct interpreter *ret)
{
	char line[SCRIPT_LINE_BYTES];

	if (op_read_first_line(options->command_path, line, sizeof(line)) &&
	    op_skip_prefix(line, "#!") && find_in_text(wanted, line + 2, ret))
		return;
	for (const char *const *word = options->command; *word; word++) {
		if (find_in_text(wanted, *word, ret))
			return;
	}
}

/* Find the file that a shell would run for @word, with every link followed. */
static bool resolve(const char *word, char ret[PATH_MAX])
{
	char path[PATH_MAX];

	return op_find_program(word, path) == 0 && realpath(path, ret);
}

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
					char interpreter_path[PATH_MAX])
{
	const unsigned int wanted = options->runtimes & RUNTIMES_WITH_WALKERS;
	const bool inherits = options->scope != OP_SCOPE_SYSTEM && !options->cgroup_count;
	struct op_bpf_program program = OP_NO_BPF_PROGRAM;
	struct interpreter interpreter = { 0 };

	if (wanted && options->command)
		find_in_command(wanted, options, &interpreter);
	if (wanted && (inherits || interpreter.runtime))
		op_bpf_load(NULL, &program);
	if (program.fd >= 0 && interpreter.runtime && resolve(interpreter.word, interpreter_path))
		guess_walk(&program, interpreter.runtime, interpreter_path);
	else
		*interpreter_path = '\0';
	return program;
}
