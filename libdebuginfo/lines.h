// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Source lines and inlined calls, from DWARF or else from Go's function table. Addresses are those
 * of op_binary_key_address().
 */
#pragma once

#include "libimage/binary.h"

/** Use each handle from one thread at a time. Handles share no state, even for the same binary. */
struct op_lines;

/**
 * Open the debug information of @binary, which may be in a separate file under @root. Having none
 * is no failure. @binary must outlive *@ret, and is only used, not changed, after this returns.
 */
int op_lines_open(struct op_binary *binary, const char *root, struct op_error *err,
		  struct op_lines **ret);
void op_lines_close(struct op_lines *lines);
OP_DEFINE_CLEANUP(struct op_lines, op_lines_close)

/**
 * Why debug information that the binary has cannot be read, in whole or in part. NULL if nothing is
 * amiss. Valid until the close.
 */
const struct op_error *op_lines_problem(const struct op_lines *lines);

struct op_source_line {
	const char *file; /* a full path where that is known, valid until the close; or NULL */
	uint32_t line; /* 0 when only the file is known */
};

/** Fill @ret[i] for each of the sorted @addresses. In inlined code, it is the innermost line. */
int op_lines_find(struct op_lines *lines, const uint64_t *addresses, size_t count,
		  struct op_error *err, struct op_source_line *ret);

struct op_inlined_call {
	const char *function; /* the callee, mangled if it has such a name; valid until the close */
	struct op_source_line site; /* where it is called from */
	/*
	 * A hash of the declaration's file and line. It tells apart functions that have the same
	 * name and no mangled name.
	 */
	uint32_t namesake;
};

typedef OP_ARRAY(struct op_inlined_call) op_inlined_call_list;

/** Valid until the next op_lines_inlined() on the same handle. */
struct op_inlined_calls {
	const struct op_inlined_call *items; /* outermost first */
	size_t len;
};

/** The inlined calls that lead from the real function to @address. */
int op_lines_inlined(struct op_lines *lines, uint64_t address, struct op_error *err,
		     struct op_inlined_calls *ret);
