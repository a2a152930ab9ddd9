// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where inputs overlap: which input's copy of each (run, image, kind, series, range) counts. A
 * series of stacks or arcs is a unit for each image that its leaves are in, since that is how
 * finely a specification can cut it.
 */
#pragma once

#include "libformat/select/candidates.h"
#include "libutil/buffer.h"
#include "libutil/dict.h"

/** A zeroed one is empty. */
struct op_units {
	struct op_dict series, units;
	struct op_buffer key;
	/* Of the series at hand: its sum for each of the block's images, and which are not 0. */
	OP_ARRAY(uint64_t) sums;
	OP_ARRAY(uint32_t) parts;
};

void op_units_deinit(struct op_units *units);

/** Note the series of @block. All of one input's blocks must come before another's. */
int op_units_add(struct op_units *units, const struct op_block *block, uint32_t input,
		 struct op_error *err);

/** Choose, once every block is added. */
int op_units_settle(struct op_units *units, struct op_input *const *inputs, struct op_error *err);

/**
 * Leave in @series, of @block, the entries that count in @input's copy; a shorter list is put in
 * @arena. Returns 0, -ENOMEM, or -ENOENT if the series was never added.
 */
int op_units_keep_chosen(struct op_units *units, const struct op_block *block, uint32_t input,
			 struct op_arena *arena, struct op_series *series);

uint64_t op_series_total(const struct op_series *series);
