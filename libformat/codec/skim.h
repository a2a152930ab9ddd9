// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads parts of a block while its payload streams by, in under a megabyte of memory whatever the
 * block's size. It does not check the rules of records.h, as op_decode_chunk() does.
 */
#pragma once

#include "libformat/codec/chunk.h"
#include "libformat/records.h"

/** Told of the code that a block refers to. An image or key may be repeated. */
struct op_skimmer {
	/** The block refers to @image. The keys that follow are in it. */
	void (*image)(struct op_skimmer *skimmer, const struct op_id *image);
	void (*key)(struct op_skimmer *skimmer, uint64_t key);
};

/* Both functions take a block's @chunk, and return 0, OP_DAMAGED or -ENOMEM. */

/** Set *@ret to the block's kind, image and range, with no samples. */
int op_skim_outline(struct op_unpacker *unpacker, const struct op_chunk *chunk,
		    struct op_error *err, struct op_block *ret);

/** Pass every image and key of the block to @skimmer, and the application of each series. */
int op_skim_block(struct op_unpacker *unpacker, const struct op_chunk *chunk,
		  struct op_skimmer *skimmer, struct op_error *err);
