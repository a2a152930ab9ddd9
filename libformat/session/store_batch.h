// SPDX-License-Identifier: GPL-2.0-or-later
/* The private structs of a store, and its batch: the records put since the last commit. */
#pragma once

#include "libformat/session/committer.h"
#include "libutil/dict.h"

enum { OP_RECENT_ANON_SLOTS = 256, OP_MAX_SMALL_IMAGES = 2048 };

/*
 * An image gets a file of its own once its records fill the usual block of a file system. The real
 * block size is not used, so that every machine writes the same files.
 */
enum { OP_OWN_FILE_BYTES = 4096 };

/* What the store has lately written to the shared file for one image. */
struct op_small_image {
	uint32_t bytes;
	uint8_t detail; /* an enum op_file_detail */
};

struct op_batch_file {
	struct op_file_change change;
	bool written;
	/*
	 * The image has no file. Its chunks wait in these buffers until there are enough for one,
	 * and go to the shared file if the batch ends first.
	 */
	bool is_small;
	struct op_buffer description, waiting;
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
	struct op_dict small_images; /* image id -> struct op_small_image */
	/*
	 * A cache of the anonymous images already written. An image that is evicted is merely
	 * written again.
	 */
	struct op_id recent_anon[OP_RECENT_ANON_SLOTS];
	bool repeats_images;
};

struct op_batch op_batch_empty(void);
/** The sink functions of a store. They work only when embedded as `sink` in a struct op_store. */
struct op_sink op_batch_sink(void);
void op_batch_close_file(struct op_batch *batch);
/** Free @batch, and leave it empty. */
void op_batch_end(struct op_batch *batch);

/** Write the chunks of the images that are still small to the shared file. */
int op_batch_write_small_images(struct op_store *store, struct op_error *err);
/** Make the store describe small and anonymous images again when they are next put. */
void op_batch_forget_descriptions(struct op_store *store);

/** Start the batch's transaction unless it has started. Call this before each write. */
int op_batch_begin_writing(struct op_store *store, struct op_error *err);
/** Append to @buffer a second copy of its bytes from @start on. */
int op_batch_repeat_from(struct op_buffer *buffer, size_t start, struct op_error *err);
/** Will the session have this run once the batch is committed? */
bool op_batch_has_run(const struct op_store *store, const struct op_run_id *id);
/** Return @result. If it is a failure, mark the batch so that it cannot be committed. */
int op_batch_note_result(struct op_store *store, int result, struct op_error *err);
