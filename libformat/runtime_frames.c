// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/runtime_frames.h"

#include <inttypes.h>
#include <stdio.h>

#include "libutil/cursor.h"
#include "libutil/hash.h"
#include "libutil/text.h"

const struct op_runtime_words op_runtime_words[OP_RUNTIME_COUNT] = {
	[OP_RUNTIME_PYTHON] = { "python", "Python", "[python]",
				"start Python 3.12 or later with -X perf, and record with -g",
				"native.python.forbidden", "native.python.unsupported" },
	[OP_RUNTIME_JAVA] = { "java", "Java", "[java]",
			      "run jcmd PID Compiler.perfmap before the recording ends",
			      "native.java.forbidden", "native.java.unsupported" },
	[OP_RUNTIME_NODE] = { "node", "JavaScript", "[node]", "start node with --perf-basic-prof",
			      "native.node.forbidden", "native.node.unsupported" },
};

bool op_is_python_file(const char *path)
{
	const char *name = op_base_name(path);

	return !strcmp(name, "python") || op_skip_prefix(name, "python3") ||
	       op_skip_prefix(name, "libpython3");
}

struct op_image op_runtime_image(const char *name)
{
	const uint64_t kind = OP_IMAGE_RUNTIME;

	return (struct op_image){ .id = op_synthetic_id(name, &kind, 1),
				  .kind = OP_IMAGE_RUNTIME,
				  .name = name };
}

/* This runs for every frame of every sample, so it digests the text without building it. */
struct op_name op_runtime_range(const struct op_runtime_function *function)
{
	const uint64_t lines = UINT64_C(1) << OP_RUNTIME_LINE_BITS;
	char middle[sizeof("\t4294967295\t")];
	size_t start = sizeof(middle);
	uint32_t line = function->first_line;
	const char *name = function->name;
	uint8_t bytes[OP_DIGEST_SIZE];
	struct op_digest digest;

	middle[--start] = '\t';
	do {
		middle[--start] = (char)('0' + line % 10);
		line /= 10;
	} while (line);
	middle[--start] = '\t';

	op_digest_init(&digest);
	for (const char *tab; (tab = strchr(name, '\t')); name = tab + 1) {
		op_digest_add(&digest, name, (size_t)(tab - name));
		op_digest_add(&digest, " ", 1);
	}
	op_digest_add(&digest, name, strlen(name));
	op_digest_add(&digest, middle + start, sizeof(middle) - start);
	op_digest_add(&digest, function->file, strlen(function->file));
	op_digest_finish(&digest, bytes);
	/* The top bit stays clear, so that the end of the range fits in 64 bits. */
	return (struct op_name){ (op_load_le64(bytes) >> 1) & ~(lines - 1), lines, "" };
}

bool op_runtime_name(const struct op_runtime_function *function, struct op_arena *arena,
		     struct op_name *ret)
{
	const size_t name_len = strlen(function->name);
	const size_t size = name_len + strlen(function->file) + sizeof("\t4294967295\t");
	char *text = op_arena_alloc(arena, size, 1);

	if (!text)
		return false;
	snprintf(text, size, "%s\t%" PRIu32 "\t%s", function->name, function->first_line,
		 function->file);
	for (char *tab; (tab = memchr(text, '\t', name_len));)
		*tab = ' ';
	*ret = op_runtime_range(function);
	ret->name = text;
	return true;
}

bool op_runtime_parse_name(const char *text, struct op_arena *arena,
			   struct op_runtime_function *ret)
{
	char *rest = op_arena_strdup(arena, text);
	uint64_t first_line;

	if (!rest)
		return false;
	const char *name = strsep(&rest, "\t"), *line = strsep(&rest, "\t");

	if (rest && op_parse_u64(line, 10, &first_line) && first_line <= UINT32_MAX)
		*ret = (struct op_runtime_function){ name, rest, (uint32_t)first_line };
	else
		*ret = (struct op_runtime_function){ text, "", 0 };
	return true;
}
