// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Copies a sample file to a new, smaller one. The copy merges the blocks of each window and the
 * lists of names, and omits expired blocks and the images and names that no block refers to.
 *
 * Flushes may add to the file meanwhile. What they add is its tail, which is copied unchanged.
 */
#pragma once

#include "libformat/block_merge.h"
#include "libformat/compact/history.h"
#include "libformat/compact/references.h"
#include "libformat/session/file_walk.h"
#include "libutil/intmap.h"

struct op_kept_name {
	struct op_id image;
	struct op_name name;
};

struct op_rewrite {
	struct op_sink sink; /* for the records of `source` */
	struct op_sample_file file; /* the new one */

	/* Copy the blocks from now on instead of merging them. The caller may set this. */
	bool only_copies;

	struct op_committer *committer;
	const struct op_history *history;
	const struct op_references *references;
	struct op_file_walk *source;
	int fd;
	bool needed; /* something worth keeping was found, so the new file is to be written */
	/* `unmerged_sink` adds blocks to `merge`, and `merged_sink` writes the sums out. */
	struct op_sink unmerged_sink, merged_sink;
	struct op_block_merge merge;
	struct op_range merge_range;
	uint64_t merge_input; /* the stored bytes of the blocks in `merge` */
	uint64_t bytes_to_copy; /* of blocks, before merging is tried again */
	/* Where the tail starts in the new file, or 0 until it is reached; and its bytes so far. */
	uint64_t tail_start, tail_copied;
	struct op_intmap seen; /* hashes of the names and images that are kept */
	OP_ARRAY(struct op_kept_name) names;
	struct op_arena name_text;
	struct op_packer packer;
	struct op_buffer out;
};

#define OP_NO_REWRITE ((struct op_rewrite){ .fd = -1 })

/** Is the block that @walk is at small enough to be decoded and merged? Others are only copied. */
bool op_rewrite_can_merge(const struct op_file_walk *walk);

/** Begin the copy of @old. @source reads it up to its tail, and must give blocks as outlines. */
void op_rewrite_init(struct op_rewrite *rewrite, struct op_committer *committer,
		     const struct op_sample_file *old, struct op_file_walk *source,
		     const struct op_history *history, const struct op_references *references);
void op_rewrite_deinit(struct op_rewrite *rewrite);

/**
 * Once `source` is done, write what is buffered, and copy some of the tail, which starts at byte
 * @tail_offset of @old. Returns 1 if more remains. After 0, `file` is complete, and must be
 * committed before the next flush. If nothing was worth keeping, `file.length` is 0.
 */
int op_rewrite_finish(struct op_rewrite *rewrite, const struct op_sample_file *old,
		      uint64_t tail_offset, struct op_error *err);
