// SPDX-License-Identifier: GPL-2.0-or-later
/* The private structs of a store, and its batch: the records put since the last commit. */
#pragma once

#include "libformat/session/committer.h"
#include "libutil/dict.h"

enum { OP_RECENT_ANON_SLOTS = 256 };

struct op_batch_file {
	struct op_file_change change;
	bool written;
};

/* Everything here is freed when the batch ends, so a store takes little memory between flushes. */
struct op_batch {
	bool begun, replaces;
	bool failed; /* a record was refused, so what is left must not be committed */
	struct op_dict files; /* image id -> struct op_batch_file */
	struct op_dict owners; /* anonymous image's id -> struct op_batch_file * */
	struct op_dict runs, windows; /* sets of run ids and of ranges */
	struct op_buffer records; /* for the journal */
	struct op_buffer chunks; /* on their way to a sample file */
	struct op_packer packer;
	const struct op_batch_file *open_file;
	int fd;
};

struct op_store {
	struct op_sink sink;
	struct op_committer committer;
	struct op_batch batch;
	struct op_dict runs; /* run id -> bool, true if it is committed */
	struct op_dict generations; /* image id -> uint64_t, of its newest committed file */
	/*
	 * A cache of the anonymous images already written. An image that is evicted is merely
	 * written again.
	 */
	struct op_id recent_anon[OP_RECENT_ANON_SLOTS];
};

struct op_batch op_batch_empty(void);
/** The sink functions of a store. They work only when embedded as `sink` in a struct op_store. */
struct op_sink op_batch_sink(void);
void op_batch_close_file(struct op_batch *batch);
/** Free @batch, and leave it empty. */
void op_batch_end(struct op_batch *batch);

/** Start the batch's transaction unless it has started. Call this before each write. */
int op_batch_begin_writing(struct op_store *store, struct op_error *err);
/** Append to @buffer a second copy of its bytes from @start on. */
int op_batch_repeat_from(struct op_buffer *buffer, size_t start, struct op_error *err);
/** Will the session have this run once the batch is committed? */
bool op_batch_has_run(const struct op_store *store, const struct op_run_id *id);
/** Return @result. If it is a failure, mark the batch so that it cannot be committed. */
int op_batch_note_result(struct op_store *store, int result, struct op_error *err);
