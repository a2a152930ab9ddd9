// SPDX-License-Identifier: GPL-2.0-or-later
/* Telling what a path holds, and opening it. opimport and the reports' `archive:` share this. */
#pragma once

#include "libformat/input.h"
#include "libimage/finder/finder.h"
#include "libread/stream_copies.h"
#include "libutil/text.h"

struct op_open_options {
	const op_strings *sessions; /* which to take from a tree; NULL for its default */
	const char *session_dir; /* as given, or NULL: OProfile 0.9 repeats it inside a tree */
	const char *image; /* opimport's --image, or NULL */
	struct op_finder *finder; /* it learns of the binaries that inputs bring; may be NULL */
	struct op_stream_copies *streams; /* so that a pipe can be named again; may be NULL */
	const struct op_notices *notices; /* must outlive the inputs */
	const struct op_input_kind *extra_kind; /* the command's own, tried first; or NULL */
	/* Warn of archives and session directories that lie inside a tree, and do not open them. */
	bool leave_out_nested;
	/* A fleet's server adds up the samples, so it must be told which details the report needs.
	 */
	bool without_callers; /* call stacks may be reduced to their innermost frame */
	bool by_window; /* the samples of different windows must stay apart */
};

enum { OP_CANDIDATE_HEAD = 512 };

/** What a kind of input is shown. All of it is borrowed. */
struct op_candidate {
	const char *path; /* as typed, or "standard input" */
	int fd; /* a directory or a regular file; read the latter with op_read_at() */
	bool is_directory;
	bool is_copy; /* of a pipe, so only `fd` leads to it: dup() that to keep it */
	uint64_t size;
	uint8_t head[OP_CANDIDATE_HEAD]; /* a file's first bytes */
	size_t head_len;
	const struct op_open_options *options;
};

struct op_input_kind {
	/* Such as "an archive", for the message that lists what can be read; NULL to go unlisted.
	 */
	const char *description;
	bool (*matches)(const struct op_candidate *candidate);
	/** Append with op_inputs_add(). */
	int (*open)(const struct op_candidate *candidate, struct op_error *err, op_inputs *inputs);
};

/**
 * Open @path as the first of @kinds that matches, and append what it holds to @inputs, which starts
 * zeroed. @kinds ends with NULL. The path "-" is standard input.
 */
int op_inputs_open_as(const struct op_input_kind *const *kinds, const char *path,
		      const struct op_open_options *options, struct op_error *err,
		      op_inputs *inputs);
