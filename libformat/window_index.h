// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Which of a journal's windows a block counts in. Windows are rolled up, or expired, before the
 * sample files follow, so a block's range may lie inside its window's.
 */
#pragma once

#include "libformat/records.h"
#include "libutil/array.h"

struct op_indexed_window {
	struct op_range range;
	uint32_t position; /* in the order of adding */
	uint32_t outermost; /* the index of the largest window that holds this one, or its own */
	bool expired;
};

/** A zeroed one is empty. Release it with op_array_deinit(). */
typedef OP_ARRAY(struct op_indexed_window) op_window_index;

/** Has every sample that it stored been given up? */
bool op_window_is_expired(const struct op_window *window);

/** The sum, over all events, of the counters called @name. */
uint64_t op_window_count(const struct op_window *window, const char *name);

/** False when memory runs out. */
bool op_window_index_add(op_window_index *index, const struct op_window *window);
/** Call it once all are added. */
void op_window_index_finish(op_window_index *index);

/** The window of just that @range, else the largest that holds it, else NULL. */
const struct op_indexed_window *op_window_index_find(const op_window_index *index,
						     const struct op_range *range);

static inline bool op_range_equal(const struct op_range *a, const struct op_range *b)
{
	return !memcmp(a, b, sizeof(*a));
}
