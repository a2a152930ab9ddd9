// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Recognises what kind of data a path holds, and opens it. opimport, oparchive and the reports'
 * `archive:` all go through here; open/host_readers.c has the full table of kinds.
 */
#pragma once

#include "libformat/input.h"
#include "libimage/finder/finder.h"
#include "libread/stream_copies.h"
#include "libutil/text.h"

struct op_open_options {
	/* Names of the sessions to take from a tree; NULL for "current". */
	const op_strings *sessions;
	/* --session-dir or NULL; OProfile 0.9 repeats that path inside its trees. */
	const char *session_dir;
	const char *image; /* opimport's --image, or NULL */
	struct op_finder *finder; /* is told of the binaries packed in the inputs; may be NULL */
	struct op_stream_copies *streams; /* lets one pipe be named twice; may be NULL */
	const struct op_notices *notices; /* must outlive the inputs */
	/* A kind that only this command reads, tried first; or NULL. */
	const struct op_input_kind *extra_kind;
	/* Warn of archives and session directories that lie inside a tree, and do not open them. */
	bool leave_out_nested;
	/* A fleet's server adds up the samples, so it is told what the report needs. */
	bool without_callers; /* call stacks may be reduced to their innermost frame */
	bool by_window; /* the samples of different windows must stay apart */
};

enum { OP_CANDIDATE_HEAD = 512 };

/** A path that is being opened, as each kind of input sees it. The kind only borrows the fields. */
struct op_candidate {
	const char *path; /* as typed, or "standard input" */
	int fd; /* a directory or a regular file; read the latter with op_read_at() */
	bool is_directory;
	/* The input is a pipe's temporary copy, which has no path: dup() `fd` to keep it. */
	bool is_copy;
	uint64_t size;
	uint8_t head[OP_CANDIDATE_HEAD]; /* a file's first bytes */
	size_t head_len;
	const struct op_open_options *options;
};

struct op_input_kind {
	/* Such as "an archive", for the message that lists what can be read; or NULL. */
	const char *description;
	bool (*matches)(const struct op_candidate *candidate);
	/** Open a candidate that matched, and append the result with op_inputs_add(). */
	int (*open)(const struct op_candidate *candidate, struct op_error *err, op_inputs *inputs);
};

/**
 * Open @path as the first of @kinds that matches, and append what it holds to @inputs, which starts
 * zeroed. @kinds ends with NULL. The path "-" is standard input.
 */
int op_inputs_open_as(const struct op_input_kind *const *kinds, const char *path,
		      const struct op_open_options *options, struct op_error *err,
		      op_inputs *inputs);
