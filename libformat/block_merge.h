// SPDX-License-Identifier: GPL-2.0-or-later
/* Adding blocks up: one comes out for each image and kind that went in. */
#pragma once

#include "libformat/sink.h"
#include "libutil/buffer.h"
#include "libutil/dict.h"

/** A zeroed one is empty. */
struct op_block_merge {
	struct op_dict sums;
	struct op_buffer key;
	size_t bytes; /* about how much memory it holds */
};

/** It is then empty again. */
void op_block_merge_deinit(struct op_block_merge *merge);

int op_block_merge_add(struct op_block_merge *merge, const struct op_block *block,
		       struct op_error *err);

/** Put the sums in @sink as blocks of @range, and empty @merge. */
int op_block_merge_yield(struct op_block_merge *merge, const struct op_range *range,
			 struct op_sink *sink, struct op_error *err);
