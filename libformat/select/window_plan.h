// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Compares the windows of all inputs, to choose the windows that count and find where inputs
 * overlap.
 */
#pragma once

#include "libformat/select/candidates.h"
#include "libformat/select/conversion.h"
#include "libformat/select/select.h"
#include "libutil/dict.h"

/**
 * One input's copy of a window. The candidate's scope is the run, and its rank is the number of
 * expired samples.
 */
struct op_window_copy {
	struct op_range_candidate candidate;
	struct op_conversion conversion;
	/* The number of samples that a complete copy holds. */
	uint64_t stored;
	/* The sum of this copy's counts. It is computed only in a group with mixed conversions. */
	uint64_t held;
	bool in_span, yielded;
};

/**
 * A window that lies in no larger one, together with every copy of it and every window inside it.
 */
struct op_overlap_group {
	/* The group's indexes in the plan's `copies`. */
	size_t begin, end;
	/* The group has a chosen window in the span. */
	bool selected;
	/* The group's inputs are queued for the pass that collects units. */
	bool queued;
	/* The group's copies come from more than one conversion. */
	bool has_mixed_conversions;
	/* With mixed conversions: the copy whose conversion counts, once it is chosen. */
	const struct op_window_copy *winner;
	/* With mixed conversions: the number of samples yielded so far. */
	uint64_t yielded;
};

/** To initialise a plan, set `inputs` and zero the rest. The arrays are sorted by run and flush. */
struct op_window_plan {
	struct op_input *const *inputs;
	/* Maps a run's id to a bool that is true if the run has a selected window. */
	struct op_dict runs;
	op_range_candidates copies;
	/* The first copy in each group. */
	op_range_candidates outermost;
	op_range_candidates chosen;
	struct op_overlap_group *groups;
	bool overlap_has_expired, has_mixed_conversions;
	struct op_arena arena;
};

/** Read the index of @count inputs, and choose their windows. */
int op_window_plan_read(struct op_window_plan *plan, size_t count, struct op_span span,
			struct op_error *err);
void op_window_plan_deinit(struct op_window_plan *plan);

/**
 * Find the index in `chosen` of the window that holds the first flush of @range. Returns false if
 * there is none.
 */
bool op_window_plan_find(const struct op_window_plan *plan, const struct op_range *range,
			 size_t *ret);

/**
 * Like op_window_plan_find(), but false unless the chosen window is @input's copy of exactly
 * @range.
 */
bool op_window_plan_find_copy(const struct op_window_plan *plan, const struct op_range *range,
			      uint32_t input, size_t *ret);

/**
 * Find the groups that @range overlaps: their indexes run from *@begin up to, but not including,
 * *@end.
 */
void op_window_plan_touched(const struct op_window_plan *plan, const struct op_range *range,
			    size_t *begin, size_t *end);

/**
 * Does @range overlap a window that is repeated, or is not @input's? Only then can its samples be
 * counted twice.
 */
bool op_window_plan_is_shared(const struct op_window_plan *plan, const struct op_range *range,
			      uint32_t input);

static inline bool op_window_copy_is_selected(const struct op_range_candidate *candidate)
{
	return candidate->chosen &&
	       OP_CONTAINER_OF(candidate, const struct op_window_copy, candidate)->in_span;
}
