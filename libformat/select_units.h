// SPDX-License-Identifier: GPL-2.0-or-later
/* Where inputs overlap: which input's copy of each (run, image, kind, series, range) counts. */
#pragma once

#include "libformat/select_claims.h"
#include "libutil/buffer.h"
#include "libutil/dict.h"

/** A zeroed one is empty. */
struct op_units {
	struct op_dict series, units;
	struct op_buffer key;
};

void op_units_deinit(struct op_units *units);

/** Note the series of @block. All of one input's blocks must come before another's. */
int op_units_add(struct op_units *units, const struct op_block *block, uint32_t input,
		 struct op_error *err);

/** Choose, once every block is added. */
int op_units_settle(struct op_units *units, struct op_input *const *inputs, struct op_error *err);

/** 1 if @input's copy of @series in @block counts, 0 if not, ENOENT if it was never added. */
int op_units_choice(struct op_units *units, const struct op_block *block,
		    const struct op_series *series, uint32_t input);

uint64_t op_series_total(const struct op_series *series);
