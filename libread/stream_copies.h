// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Copies pipes to temporary files. An input is read more than once and may be named twice, and a
 * pipe allows neither.
 */
#pragma once

#include "libutil/dict.h"
#include "libutil/error.h"

/** The copies made so far. A zeroed struct is empty. */
struct op_stream_copies {
	struct op_dict files; /* from a stream's device and inode to its copy's descriptor */
};

void op_stream_copies_deinit(struct op_stream_copies *copies);

/**
 * Copy the pipe at @path, or standard input if @path is NULL, to an unnamed temporary file. Returns
 * a descriptor that the caller closes, or a negative errno. @name is for messages. @copies, which
 * may be NULL, keeps the file for the next call on the same pipe.
 */
int op_stream_copy(struct op_stream_copies *copies, const char *path, const char *name,
		   struct op_error *err);
