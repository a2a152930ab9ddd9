// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Corrects the "expired" counter when inputs are merged. Samples that expired in one input may
 * still be present in another, and are then subtracted from the counter, so that stored = present +
 * expired still holds. A window is identified by its index in the plan's `chosen`. Windows that one
 * block spans are pooled, because the block's samples cannot be divided among them.
 */
#pragma once

#include "libformat/select/window_plan.h"
#include "libutil/buffer.h"

/** The sample totals of each window and event. A zeroed struct is empty, and changes no window. */
struct op_expiry {
	struct op_dict totals_by_window; /* by window and event */
	/* For each window, the index of the first window of its pool. */
	size_t *pool;
	struct op_buffer key;
	OP_ARRAY(struct op_counter) counters;
};

int op_expiry_init(struct op_expiry *expiry, size_t window_count, struct op_error *err);
void op_expiry_deinit(struct op_expiry *expiry);

/*
 * Add every chosen window and every block that counts, in any order. Then call
 * op_expiry_sum_pools() once.
 */
int op_expiry_add_window(struct op_expiry *expiry, size_t index, const struct op_window *window,
			 struct op_error *err);
int op_expiry_add_block(struct op_expiry *expiry, const struct op_window_plan *plan,
			const struct op_block *block, struct op_error *err);
int op_expiry_sum_pools(struct op_expiry *expiry, size_t window_count, struct op_error *err);

/**
 * Subtract recovered samples from @window's "expired" counters. Call this once for each window. The
 * new counters are valid until the next call.
 */
int op_expiry_correct(struct op_expiry *expiry, size_t index, struct op_window *window,
		      struct op_error *err);
