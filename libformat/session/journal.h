// SPDX-License-Identifier: GPL-2.0-or-later
/* A session's journal: its runs and windows, and the commits that say which bytes count. */
#pragma once

#include "libformat/codec/codec.h"
#include "libformat/limits.h"
#include "libutil/array.h"

#define OP_JOURNAL_NAME "journal"
#define OP_JOURNAL_DRAFT_NAME "journal.new"

/* How much a sample file says of its own image. */
enum op_file_detail { OP_FILE_DETAIL_NONE, OP_FILE_DETAIL_DESCRIBED, OP_FILE_DETAIL_SEGMENTS };

struct op_sample_file {
	uint64_t generation; /* unique in its session */
	uint64_t length; /* 0 once the file has left the session */
	struct op_id image;
	uint8_t detail;
	char prefix[OP_LIMIT_FILE_PREFIX + 1]; /* of its name */
};

struct op_file_name {
	char text[OP_LIMIT_FILE_PREFIX + 32];
};

/** A file with no content yet, named after the image at @path. */
struct op_sample_file op_sample_file_for(const struct op_id *image, const char *path,
					 uint64_t generation);
struct op_file_name op_sample_file_name(const struct op_sample_file *file);
/** The generation in @name, or 0 if it is not a sample file's name. */
uint64_t op_sample_file_generation(const char *name);

/** What a journal's commits add up to. A zeroed one is an empty session's. */
struct op_journal {
	OP_ARRAY(struct op_sample_file) files; /* by generation */
	size_t length; /* to the end of the last commit; 0 if there is none */
	/* The journal's length and the session's size at the first commit, as after a compaction.
	 */
	size_t first_length;
	uint64_t first_size;
	bool damaged; /* in its header, or before its last commit */
};

void op_journal_deinit(struct op_journal *journal);

/** The size of the journal and its files. */
uint64_t op_journal_size(const struct op_journal *journal);

/** Note that a commit ends at @length. */
void op_journal_advance(struct op_journal *journal, size_t length);

/** The file of that generation, or NULL. */
struct op_sample_file *op_journal_find(const struct op_journal *journal, uint64_t generation);

/** Read the commits in @content. If that sets `damaged`, @err holds the first fault. */
int op_journal_parse(const struct op_buffer *content, const char *name, struct op_error *err,
		     struct op_journal *journal);

/**
 * Pass the records in the chunks of a file's first @len bytes to @sink. Damage does not stop
 * it: it returns OP_DAMAGED at the end, with the first fault in @err.
 */
int op_read_records(const uint8_t *data, size_t len, enum op_file_type type, const char *name,
		    struct op_unpacker *unpacker, struct op_sink *sink, struct op_error *err);

struct op_file_change {
	struct op_sample_file file;
	bool is_new;
};

/** Append a commit chunk for @changes, which are sorted by generation. */
int op_encode_commit(struct op_packer *packer, const struct op_file_change *changes, size_t count,
		     struct op_error *err, struct op_buffer *out);
