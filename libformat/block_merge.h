// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds up blocks: the result is one block for each pair of image and kind that was added. */
#pragma once

#include "libformat/sink.h"
#include "libutil/buffer.h"
#include "libutil/dict.h"

/** The sums so far. A zeroed struct is empty. */
struct op_block_merge {
	struct op_dict sums;
	struct op_buffer key;
	/* An estimate of the memory that the sums take. */
	size_t bytes;
};

/** Free the sums. @merge is then empty, and can be used again. */
void op_block_merge_deinit(struct op_block_merge *merge);

int op_block_merge_add(struct op_block_merge *merge, const struct op_block *block,
		       struct op_error *err);

/**
 * Put the sums in @sink as blocks of @range, and empty @merge. Totals by process are bounded to
 * OP_JOINED_PROCESSES.
 */
int op_block_merge_yield(struct op_block_merge *merge, const struct op_range *range,
			 struct op_sink *sink, struct op_error *err);
