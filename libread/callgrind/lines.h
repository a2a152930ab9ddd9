// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines, words and numbers of a Callgrind file, and failures that name the line. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "libutil/error.h"

/** Set `stream`, `name` and `err`, and zero the rest. The stream stays the caller's. */
struct op_callgrind_lines {
	FILE *stream;
	const char *name;
	struct op_error *err;
	uint64_t number; /* of the line last read, from 1 */
	bool is_unfinished; /* that line has no newline */
	char *buffer;
	size_t capacity;
};

void op_callgrind_lines_deinit(struct op_callgrind_lines *lines);

/**
 * Set *@ret to the next line, without white space at its ends, or to NULL after the last. The
 * caller may change the text, which lasts until the next call.
 */
int op_callgrind_next_line(struct op_callgrind_lines *lines, char **ret);

/** Fail with EBADMSG, and a message that names the file and the current line. */
int op_callgrind_fail(const struct op_callgrind_lines *lines, const char *format, ...) OP_PRINTF(2);

/** Cut the next word out of the text at *@rest, in place. NULL if there is none. */
char *op_callgrind_next_word(char **rest);

/** Read the counts in @text into @ret, which has room for @count. Those not given are 0. */
int op_callgrind_read_counts(const struct op_callgrind_lines *lines, char *text, size_t count,
			     uint64_t *ret);
