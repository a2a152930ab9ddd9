// SPDX-License-Identifier: GPL-2.0-or-later
/* Copies of pipes. Inputs are read more than once, and may be named twice; a pipe allows neither.
 */
#pragma once

#include "libutil/dict.h"
#include "libutil/error.h"

/** A zeroed one is empty. */
struct op_stream_copies {
	struct op_dict files; /* from a stream's device and inode to its copy's descriptor */
};

void op_stream_copies_deinit(struct op_stream_copies *copies);

/**
 * Return a descriptor, which the caller closes, of a file with no name that holds all of the pipe
 * at @path, or of standard input if that is NULL; or a negative errno. @name is for messages.
 * @copies, which may be NULL, keeps the file for the next call on the same stream.
 */
int op_stream_copy(struct op_stream_copies *copies, const char *path, const char *name,
		   struct op_error *err);
