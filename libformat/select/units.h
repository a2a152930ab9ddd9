// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Chooses which input's copy of each unit counts where inputs overlap. A unit is the samples of one
 * series, in one kind of block, for one image and one range of a run. A series of stacks or arcs is
 * divided into one unit for each image that its leaves are in, because a specification can filter
 * stacks that finely. An event's totals by process are one unit, because a process that has its own
 * series in one copy may be part of the rest in another.
 */
#pragma once

#include "libformat/select/candidates.h"
#include "libutil/buffer.h"
#include "libutil/dict.h"

/** The units seen so far. A zeroed struct is empty. */
struct op_units {
	struct op_dict series, units;
	struct op_buffer key;
	/*
	 * Scratch space for the current series: its sample count for each of the block's images,
	 * and the indexes of the counts that are not 0.
	 */
	OP_ARRAY(uint64_t) sums;
	OP_ARRAY(uint32_t) parts;
};

void op_units_deinit(struct op_units *units);

/** Add the units of @block. All of one input's blocks must be added before the next input's. */
int op_units_add(struct op_units *units, const struct op_block *block, uint32_t input,
		 struct op_error *err);

/** Choose the copy of each unit that counts. Call this after every block is added. */
int op_units_choose(struct op_units *units, struct op_input *const *inputs, struct op_error *err);

/**
 * Keep in @series, which belongs to @block, only the entries of units for which @input's copy was
 * chosen. A shortened list is allocated in @arena. Returns 0, -ENOMEM, or -ENOENT if the series was
 * never added.
 */
int op_units_keep_chosen(struct op_units *units, const struct op_block *block, uint32_t input,
			 struct op_arena *arena, struct op_series *series);

uint64_t op_series_total(const struct op_series *series);
