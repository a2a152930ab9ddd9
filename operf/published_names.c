// SPDX-License-Identifier: GPL-2.0-or-later
#include "operf/published_names.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "libformat/runtime_frames.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "libutil/text.h"

/* One argument may hold a whole command line, as after `sh -c`. */
#define WORD_SEPARATORS " \t\n\"'"

enum { MOST_PROC_BYTES = 2 << 20 };

static const struct flag {
	const char *text;
	enum op_runtime_id runtime;
	bool writes_at_exit;
} flags[] = {
	{ "--perf-basic-prof", OP_RUNTIME_NODE, false },
	{ "--perf-basic-prof-only-functions", OP_RUNTIME_NODE, false },
	{ "--perf-prof", OP_RUNTIME_NODE, false },
	{ "-XX:+DumpPerfMapAtExit", OP_RUNTIME_JAVA, true },
};

/* The runtimes take further flags from these variables. */
static const char *const variables[] = { "NODE_OPTIONS=", "JAVA_TOOL_OPTIONS=", "JDK_JAVA_OPTIONS=",
					 "_JAVA_OPTIONS=" };

/* V8 takes an underscore in a flag for a dash. */
static bool is_flag(const char *word, size_t len, const char *flag)
{
	for (size_t i = 0; i < len; i++) {
		if ((word[i] == '_' ? '-' : word[i]) != flag[i])
			return false;
	}
	return !flag[len];
}

static unsigned int find_in_argument(const char *text, bool sees_exit)
{
	unsigned int found = 0;

	for (size_t len; *(text += strspn(text, WORD_SEPARATORS)); text += len) {
		len = strcspn(text, WORD_SEPARATORS);
		for (size_t i = 0; i < OP_COUNT_OF(flags); i++) {
			if (is_flag(text, len, flags[i].text) &&
			    (sees_exit || !flags[i].writes_at_exit))
				found |= 1U << flags[i].runtime;
		}
	}
	return found;
}

static unsigned int find_in_variable(const char *assignment, bool sees_exit)
{
	for (size_t i = 0; i < OP_COUNT_OF(variables); i++) {
		const char *value = op_skip_prefix(assignment, variables[i]);

		if (value)
			return find_in_argument(value, sees_exit);
	}
	return 0;
}

unsigned int publishers_in_command(const char *const *command, bool sees_exit)
{
	unsigned int found = 0;

	/* The command may be `env NAME=VALUE ...`. */
	for (; *command; command++)
		found |= find_in_argument(*command, sees_exit) |
			 find_in_variable(*command, sees_exit);
	for (char **variable = environ; *variable; variable++)
		found |= find_in_variable(*variable, sees_exit);
	return found;
}

static bool runs_node(uint32_t pid)
{
	char link[32], path[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/%" PRIu32 "/exe", pid);
	return readlink(link, path, sizeof(path) - 1) > 0 &&
	       op_skip_prefix(op_base_name(path), "node");
}

/* Apply @find to each of the NUL-terminated strings in /proc/@pid/@name. */
static unsigned int find_in_proc(uint32_t pid, const char *name,
				 unsigned int (*find)(const char *text, bool sees_exit))
{
	OP_AUTO(op_buffer_deinit) struct op_buffer content = { 0 };
	unsigned int found = 0;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/%s", pid, name);
	if (op_read_file(AT_FDCWD, path, MOST_PROC_BYTES, NULL, &content) < 0)
		return 0;
	const char *text = op_buffer_text(&content);

	for (size_t at = 0; !content.failed && at < content.len; at += strlen(text + at) + 1)
		found |= find(text + at, false);
	return found;
}

/*
 * A recording of running processes seldom lasts until they exit, so only Node's flags count. No
 * other process is asked, since reading these files waits for the lock on its memory.
 */
unsigned int publishers_in_processes(const op_ids *pids)
{
	unsigned int found = 0;

	for (size_t i = 0; i < pids->len; i++) {
		if (runs_node(pids->items[i]))
			found |= find_in_proc(pids->items[i], "cmdline", find_in_argument) |
				 find_in_proc(pids->items[i], "environ", find_in_variable);
	}
	return found;
}
