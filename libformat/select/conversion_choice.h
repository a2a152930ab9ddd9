// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Chooses one conversion when the inputs hold the same window from several. Samples cannot be
 * matched between conversions, so those of the losing conversions are all left out.
 */
#pragma once

#include "libformat/select/window_plan.h"

/** Add @block's counts to the total that @input's copy of the window holds. */
void op_conversions_count_held(struct op_window_plan *plan, const struct op_block *block,
			       uint32_t input);

/**
 * After every block is counted, choose each group's winner: the copy with the most samples, then
 * the one with the most names.
 */
void op_conversions_choose(struct op_window_plan *plan);

/** Is @input's copy of @range from a conversion that lost? */
bool op_conversions_reject(const struct op_window_plan *plan, const struct op_range *range,
			   uint32_t input);

/** Add the samples of @block, which is being yielded, to its group's total. */
void op_conversions_count_yielded(struct op_window_plan *plan, const struct op_block *block);

/**
 * After every block is yielded, set `superseded` and `lost_samples` for the inputs whose conversion
 * lost.
 */
void op_conversions_mark_losers(const struct op_window_plan *plan);

/**
 * Give @window the counters of the winning conversion, whichever copy it came from. The window may
 * then point to counters stored in @room.
 */
int op_conversions_correct(const struct op_window_plan *plan, struct op_window *window,
			   op_counters *room, struct op_error *err);
