// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/expected.h"

#include <stdio.h>

#include "libcollect/runtimes/registry.h"
#include "libutil/file.h"
#include "libutil/program_path.h"
#include "libutil/text.h"

enum { SCRIPT_LINE_BYTES = 256 };

/* Find the file that a shell would run for @word, with every link followed. */
static bool find_program(const char *word, char ret[PATH_MAX])
{
	char path[PATH_MAX];

	return op_find_program(word, path) == 0 && realpath(path, ret);
}

/* Find the library of @runtime that the launcher @word would load. */
static bool find_library(const struct op_runtime *runtime, const char *word, char ret[PATH_MAX])
{
	char launcher[PATH_MAX], path[2 * PATH_MAX];

	if (!find_program(word, launcher))
		return false;
	snprintf(path, sizeof(path), "%.*s%s", (int)(op_base_name(launcher) - launcher), launcher,
		 runtime->library);
	return realpath(path, ret);
}

/* Does @word start @runtime? If so, @path gets the runtime's file, or "" if that is not found. */
static bool starts(const char *word, const struct op_runtime *runtime, char path[PATH_MAX])
{
	const char *name = op_base_name(word);

	if (runtime->launcher)
		return op_skip_prefix(name, runtime->launcher) && find_library(runtime, word, path);
	if (!runtime->is_named(name))
		return false;
	if (!find_program(word, path))
		*path = '\0';
	return true;
}

static bool find_in_text(const char *text, const struct op_runtime *runtime, char path[PATH_MAX])
{
	char word[PATH_MAX];

	for (size_t len; *(text += strspn(text, " \t")); text += len) {
		len = strcspn(text, " \t");
		snprintf(word, sizeof(word), "%.*s", (int)len, text);
		if (starts(word, runtime, path))
			return true;
	}
	return false;
}

/* The command may be a script, an interpreter, or a wrapper such as `timeout 5 python3`. */
static bool find_in_command(const char *interpreter, const char *const *command,
			    const struct op_runtime *runtime, char path[PATH_MAX])
{
	if (interpreter && find_in_text(interpreter, runtime, path))
		return true;
	for (const char *const *word = command; *word; word++) {
		if (find_in_text(*word, runtime, path))
			return true;
	}
	return false;
}

void op_expect_runtimes(const struct op_recorder_options *options, struct op_expected_runtimes *ret)
{
	char line[SCRIPT_LINE_BYTES];

	*ret = (struct op_expected_runtimes){ 0 };
	if (!options->command || !options->runtimes)
		return;
	/* A file that cannot be read gives an empty line. */
	op_read_first_line(options->command_path, line, sizeof(line));
	const char *interpreter = op_skip_prefix(line, "#!");

	for (const struct op_runtime *const *known = op_known_runtimes; *known; known++) {
		const unsigned int bit = 1U << (*known)->id;
		char *path = ret->paths[(*known)->id];

		if (options->runtimes & bit &&
		    find_in_command(interpreter, options->command, *known, path))
			ret->ids |= bit;
		else
			*path = '\0';
	}
}
