// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Parses and encodes a session's journal, which holds its runs and windows, and the commits that
 * say how many bytes of each file are valid.
 */
#pragma once

#include "libformat/codec/codec.h"
#include "libformat/limits.h"
#include "libutil/array.h"

#define OP_JOURNAL_NAME "journal"
#define OP_CUT_MARK_NAME "cut" /* an empty file; see op_store_mark_cut() */
#define OP_JOURNAL_DRAFT_NAME "journal.new"

/* The `image` of the sample file that small images share. No image record describes it. */
#define OP_SHARED_FILE_ID ((struct op_id){ OP_ID_SYNTHETIC, 1, { 0 } })
#define OP_SHARED_FILE_STEM "small-images"

/*
 * Whether a sample file holds a description of its own image, and whether that has load segments.
 */
enum op_file_detail { OP_FILE_DETAIL_NONE, OP_FILE_DETAIL_DESCRIBED, OP_FILE_DETAIL_SEGMENTS };

struct op_sample_file {
	uint64_t generation; /* unique in its session */
	uint64_t length; /* 0 once the file has left the session */
	struct op_id image;
	uint8_t detail;
	/* The part of the file's name before the generation. */
	char prefix[OP_LIMIT_FILE_PREFIX + 1];
};

struct op_file_name {
	char text[OP_LIMIT_FILE_PREFIX + 32];
};

/** Describe a new, empty sample file for @image, named after the image's @path. */
struct op_sample_file op_sample_file_for(const struct op_id *image, const char *path,
					 uint64_t generation);
struct op_file_name op_sample_file_name(const struct op_sample_file *file);
/** The generation in @name, or 0 if it is not a sample file's name. */
uint64_t op_sample_file_generation(const char *name);

/** The state of a session after all its journal's commits. A zeroed struct is an empty session. */
struct op_journal {
	OP_ARRAY(struct op_sample_file) files; /* by generation */
	/* The journal's length up to the end of its last commit, or 0 if it has no commit. */
	size_t length;
	/*
	 * The journal's length and the session's size at the first commit. A compaction starts a
	 * new journal, so growth is measured from these.
	 */
	size_t first_length;
	uint64_t first_size;
	/* The journal has damage in its header or before its last commit. */
	bool damaged;
	/* The header has an older version than this writer's. */
	bool outdated;
};

void op_journal_deinit(struct op_journal *journal);

/** The size of the journal and its files. */
uint64_t op_journal_size(const struct op_journal *journal);

/** Record that the journal's latest commit ends at byte @length. */
void op_journal_advance(struct op_journal *journal, size_t length);

/** The file of that generation, or NULL. */
struct op_sample_file *op_journal_find(const struct op_journal *journal, uint64_t generation);

/** Read the commits in @content. If that sets `damaged`, @err holds the first fault. */
int op_journal_parse(const struct op_buffer *content, const char *name, struct op_error *err,
		     struct op_journal *journal);

/**
 * Decode the first @len bytes of a file, and pass their records to @sink. Damaged chunks are
 * skipped. The result is then OP_DAMAGED, with the first fault in @err.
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
