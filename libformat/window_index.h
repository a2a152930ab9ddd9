// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the window of a journal that a block belongs to. Compaction joins or expires windows before
 * it rewrites the sample files, so a block's range may be only a part of its window's.
 */
#pragma once

#include "libformat/records.h"
#include "libutil/array.h"

struct op_indexed_window {
	struct op_range range;
	/* How many windows were added before this one. */
	uint32_t position;
	/*
	 * The index of the largest window that contains this one, which may be this window itself.
	 */
	uint32_t outermost;
	bool expired;
};

/** A zeroed index is empty. Release it with op_array_deinit(). */
typedef OP_ARRAY(struct op_indexed_window) op_window_index;

/** Have all of @window's stored samples been removed to save space? */
bool op_window_is_expired(const struct op_window *window);

/** The sum, over all events, of the counters called @name. */
uint64_t op_window_count(const struct op_window *window, const char *name);

/** Add @window to @index. Returns false when memory runs out. */
bool op_window_index_add(op_window_index *index, const struct op_window *window);
/** Sort @index. Call this after the last window is added, and before the first search. */
void op_window_index_finish(op_window_index *index);

/** The window whose range equals @range, else the largest window that contains it, else NULL. */
const struct op_indexed_window *op_window_index_find(const op_window_index *index,
						     const struct op_range *range);

static inline bool op_range_equal(const struct op_range *a, const struct op_range *b)
{
	return !memcmp(a, b, sizeof(*a));
}
