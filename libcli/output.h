// SPDX-License-Identifier: GPL-2.0-or-later
/* A report's output: stdout or a file, written in large pieces. */
#pragma once

#include <string.h>

#include "libutil/buffer.h"
#include "libutil/error.h"

struct op_output {
	struct op_buffer text; /* append here */
	const char *path; /* NULL for stdout */
	/* With op_output_open_whole(): the temporary file and its final path. */
	char *draft, *destination;
	int fd;
	int failure; /* the errno of the first write that failed */
};

/** @path is borrowed; NULL or "-" is stdout. From here on, a closed pipe raises no signal. */
int op_output_open(const char *path, struct op_error *err, struct op_output *ret);

/**
 * Like op_output_open(), but a regular file is replaced only when all the output has been written.
 * The old file stays if a write fails, or if op_output_abandon() is called.
 */
int op_output_open_whole(const char *path, struct op_error *err, struct op_output *ret);

/** Release everything, and write no more. */
void op_output_abandon(struct op_output *output);

/**
 * Call this between rows, to write the text once enough has gathered. Returns false after a write
 * has failed.
 */
bool op_output_continue(struct op_output *output);

/** Like op_output_continue(), but writes the text however little there is. */
bool op_output_flush(struct op_output *output);

/** Write the rest and release everything. A closed pipe, as when `head` exits, is not an error. */
int op_output_close(struct op_output *output, struct op_error *err);

static inline void op_output_add(struct op_output *output, const char *text)
{
	op_buffer_add(&output->text, text, strlen(text));
}
