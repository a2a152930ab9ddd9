// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where the copies of a window are from several conversions: which one counts. Their units cannot
 * be matched, so the others give no samples at all.
 */
#pragma once

#include "libformat/select/window_plan.h"

/** Note the samples in @block, of @input. */
void op_conversions_weigh(struct op_window_plan *timeline, const struct op_block *block,
			  uint32_t input);

/** Once every block is weighed: the conversion of the fullest copy, then of the best named. */
void op_conversions_settle(struct op_window_plan *timeline);

/** Is @input's copy of @range from a conversion that lost? */
bool op_conversions_reject(const struct op_window_plan *timeline, const struct op_range *range,
			   uint32_t input);

/** Note the samples in @block, which is being yielded. */
void op_conversions_tally(struct op_window_plan *timeline, const struct op_block *block);

/** Once every block is tallied: set `superseded` and `lost_samples` in the inputs. */
void op_conversions_mark_losers(const struct op_window_plan *timeline);

/** Make @window, of any copy, name the conversion that won. Its counters may then be in @room. */
int op_conversions_correct(const struct op_window_plan *timeline, struct op_window *window,
			   op_counters *room, struct op_error *err);
