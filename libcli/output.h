// SPDX-License-Identifier: GPL-2.0-or-later
/* A report's output: stdout or a file, written in large pieces. */
#pragma once

#include <string.h>

#include "libcli/draft.h"
#include "libutil/buffer.h"
#include "libutil/error.h"

struct op_output {
	struct op_buffer text; /* append here */
	const char *path; /* NULL for stdout */
	/* How what is written reaches the file, until the first flush. After that it is direct. */
	enum { OP_OUTPUT_DIRECT, OP_OUTPUT_BY_DRAFT, OP_OUTPUT_IN_PLACE } route;
	struct op_draft draft; /* only with OP_OUTPUT_BY_DRAFT */
	int fd;
	int failure; /* the errno of the first write that failed */
};

/**
 * @path is borrowed; NULL or "-" is stdout. From here on, a closed pipe raises no signal.
 *
 * A regular file keeps its old content until op_output_flush() or op_output_close() has all of the
 * new. So the old stays if the disk is full, or if op_output_abandon() is called.
 */
int op_output_open(const char *path, struct op_error *err, struct op_output *ret);

/** Release everything, and write no more. */
void op_output_abandon(struct op_output *output);

/**
 * Call this between rows, to write the text once enough has gathered. Returns false after a write
 * has failed.
 */
bool op_output_continue(struct op_output *output);

/** Like op_output_continue(), but writes the text however little there is, for all to see. */
bool op_output_flush(struct op_output *output);

/** Write the rest and release everything. A closed pipe, as when `head` exits, is not an error. */
int op_output_close(struct op_output *output, struct op_error *err);

static inline void op_output_add(struct op_output *output, const char *text)
{
	op_buffer_add(&output->text, text, strlen(text));
}
