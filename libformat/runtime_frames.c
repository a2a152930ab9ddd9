// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/runtime_frames.h"

#include <inttypes.h>
#include <stdio.h>

#include "libutil/cursor.h"
#include "libutil/hash.h"
#include "libutil/text.h"

struct op_image op_runtime_image(const char *name)
{
	const uint64_t kind = OP_IMAGE_RUNTIME;

	return (struct op_image){ .id = op_synthetic_id(name, &kind, 1),
				  .kind = OP_IMAGE_RUNTIME,
				  .name = name };
}

bool op_runtime_name(const struct op_runtime_function *function, struct op_arena *arena,
		     struct op_name *ret)
{
	const size_t name_len = strlen(function->name);
	const size_t size = name_len + strlen(function->file) + sizeof("\t4294967295\t");
	const uint64_t lines = UINT64_C(1) << OP_RUNTIME_LINE_BITS;
	char *text = op_arena_alloc(arena, size, 1);
	uint8_t bytes[OP_DIGEST_SIZE];
	struct op_digest digest;

	if (!text)
		return false;
	snprintf(text, size, "%s\t%" PRIu32 "\t%s", function->name, function->first_line,
		 function->file);
	for (char *tab; (tab = memchr(text, '\t', name_len));)
		*tab = ' ';
	op_digest_init(&digest);
	op_digest_add(&digest, text, strlen(text));
	op_digest_finish(&digest, bytes);
	/* The top bit stays clear, so that the end of the range fits in 64 bits. */
	*ret = (struct op_name){ (op_load_le64(bytes) >> 1) & ~(lines - 1), lines, text };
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
