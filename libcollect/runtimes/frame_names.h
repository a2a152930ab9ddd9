// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The names of the runtimes' functions that this window's samples ran. A name is kept until the
 * flush, which saves it if the session does not have it yet.
 */
#pragma once

#include "libcollect/counts/stack_tree.h"
#include "libformat/runtime_frames.h"

/** A zeroed one is empty. */
struct op_frame_names {
	struct op_intmap by_key;
	size_t bytes;
	struct op_allowance *allowance; /* or NULL */
};

void op_frame_names_deinit(struct op_frame_names *names);

/** Return the key of @line in @function. If there is no memory for its name, it stays nameless. */
uint64_t op_frame_names_add(struct op_frame_names *names,
			    const struct op_runtime_function *function, uint32_t line);

/** Append to @list the functions that cover the sorted @keys. False when memory runs out. */
bool op_frame_names_list(const struct op_frame_names *names, const uint64_t *keys, size_t count,
			 struct op_name_list *list);

/** Let the names of these @frames outlast the next trimming. */
void op_frame_names_keep(struct op_frame_names *names, const struct op_live_frame *frames,
			 size_t depth);
/** Call it after a flush. */
void op_frame_names_trim(struct op_frame_names *names);
