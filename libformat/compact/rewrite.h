// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Copies a sample file to a new, smaller one. The copy merges the blocks of each window and the
 * lists of names, and omits expired blocks and the images and names that no block refers to.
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

	const struct op_directory *directory;
	const struct op_history *history;
	const struct op_references *references;
	struct op_file_walk *source;
	int fd;
	bool needed; /* something worth keeping was found, so the new file is to be written */
	/* `unmerged_sink` adds blocks to `merge`, and `merged_sink` writes the sums out. */
	struct op_sink unmerged_sink, merged_sink;
	struct op_block_merge merge;
	struct op_range merge_range;
	struct op_intmap seen; /* hashes of the names and images that are kept */
	OP_ARRAY(struct op_kept_name) names;
	struct op_arena name_text;
	struct op_packer packer;
	struct op_buffer out;
};

#define OP_NO_REWRITE ((struct op_rewrite){ .fd = -1 })

/** Begin the copy of @old. The new file gets @committer's next generation number. */
void op_rewrite_init(struct op_rewrite *rewrite, struct op_committer *committer,
		     const struct op_sample_file *old, struct op_file_walk *source,
		     const struct op_history *history, const struct op_references *references);
void op_rewrite_deinit(struct op_rewrite *rewrite);

/**
 * Write what is still buffered. If nothing was worth keeping, no file is created and `file.length`
 * is 0.
 */
int op_rewrite_finish(struct op_rewrite *rewrite, struct op_error *err);
