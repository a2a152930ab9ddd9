// SPDX-License-Identifier: GPL-2.0-or-later
/* A report's output: stdout or a file, written in large pieces. */
#pragma once

#include <string.h>

#include "libutil/buffer.h"
#include "libutil/error.h"

struct op_output {
	struct op_buffer text; /* append here */
	const char *path; /* NULL for stdout */
	char *draft, *destination; /* with op_output_open_whole() */
	int fd;
	int failure; /* the errno of the first write that failed */
};

/** @path is borrowed; NULL or "-" is stdout. From here on, a closed pipe raises no signal. */
int op_output_open(const char *path, struct op_error *err, struct op_output *ret);

/**
 * The same, but a regular file is replaced only when all of it has been written: op_output_close()
 * leaves the old one after any failure, and so does op_output_abandon().
 */
int op_output_open_whole(const char *path, struct op_error *err, struct op_output *ret);

/** Release everything, and write no more. */
void op_output_abandon(struct op_output *output);

/** Call between rows: it writes when enough has gathered. False once it is no use going on. */
bool op_output_continue(struct op_output *output);

/** The same, but it writes whatever there is. */
bool op_output_flush(struct op_output *output);

/** Write the rest and release everything. A reader that has seen enough is no failure. */
int op_output_close(struct op_output *output, struct op_error *err);

static inline void op_output_add(struct op_output *output, const char *text)
{
	op_buffer_add(&output->text, text, strlen(text));
}
