// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Samples that expired in one input may be whole in another. The ledger takes them off the
 * "expired" counter, so that stored = seen + expired still holds. Windows are known by their index
 * in the timeline's `chosen`; those that one block reaches across are balanced together.
 */
#pragma once

#include "libformat/select/window_plan.h"
#include "libutil/buffer.h"

/** A zeroed one is empty, and changes no window. */
struct op_expiry {
	struct op_dict accounts; /* by window and event */
	size_t *group; /* of each window: the first of those that it is balanced with */
	struct op_buffer key;
	OP_ARRAY(struct op_counter) counters;
};

int op_expiry_init(struct op_expiry *ledger, size_t window_count, struct op_error *err);
void op_expiry_deinit(struct op_expiry *ledger);

/* Enter each chosen window and each block that counts, in any order, and then balance once. */
int op_expiry_add_window(struct op_expiry *ledger, size_t index, const struct op_window *window,
			 struct op_error *err);
int op_expiry_add_block(struct op_expiry *ledger, const struct op_window_plan *timeline,
			const struct op_block *block, struct op_error *err);
int op_expiry_balance(struct op_expiry *ledger, size_t window_count, struct op_error *err);

/** Correct the counters of @window, once. They are then valid until the next call. */
int op_expiry_correct(struct op_expiry *ledger, size_t index, struct op_window *window,
		      struct op_error *err);
