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
	/* For a fleet, which adds up before it sends: what may be left out, and what must stay
	 * apart. */
	bool without_callers, by_window;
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
	const char *description; /* "an archive", for the message that lists what can be read */
	bool (*matches)(const struct op_candidate *candidate);
	/** Append with op_inputs_add(). */
	int (*open)(const struct op_candidate *candidate, struct op_error *err, op_inputs *inputs);
};

/** Append what @path holds to @inputs, which starts zeroed. "-" is standard input. */
int op_inputs_open_path(const char *path, const struct op_open_options *options,
			struct op_error *err, op_inputs *inputs);
