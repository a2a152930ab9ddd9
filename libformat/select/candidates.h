// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Chooses among nested ranges of flushes so that no flush counts twice. The same rule chooses
 * windows (window_plan.h) and units (units.h).
 */
#pragma once

#include "libformat/input.h"
#include "libutil/array.h"

/**
 * A range of flushes that one input holds. `amount` is its number of flushes for a window, and of
 * samples for a unit. Only candidates with the same `scope` (a run, or a series) are compared.
 */
struct op_range_candidate {
	uint64_t first, last, amount;
	/*
	 * The caller's preference, such as a window's number of expired samples. Among candidates
	 * for the same flushes, the highest `rank` wins, then the earliest `time`, then the lowest
	 * `input`.
	 */
	uint64_t rank;
	int64_t time;
	uint32_t scope, input;
	/* The remaining fields are set by op_range_candidates_choose(). */
	struct op_range_candidate *parent; /* the next larger range, or NULL */
	/* The total amount of the ranges inside this one. */
	uint64_t finer;
	/* An equal range is preferred to this one, or a range that contains it was chosen. */
	bool hidden;
	bool chosen;
};

typedef OP_ARRAY(struct op_range_candidate *) op_range_candidates;

/**
 * Sort @candidates by scope and position, each range before those inside it, and mark disjoint ones
 * as `chosen`. Finer ranges are chosen if their amounts add up to at least the coarse range's;
 * otherwise the coarse range is. Ranges that overlap without nesting fail with EBADMSG, and @inputs
 * gives the names for that message.
 */
int op_range_candidates_choose(op_range_candidates *candidates, struct op_input *const *inputs,
			       struct op_error *err);
