// SPDX-License-Identifier: GPL-2.0-or-later
/* Comparing two profiles row by row, and telling which changes exceed sampling noise. */
#pragma once

#include "libprofile/compare/pairing.h"
#include "libprofile/compare/significance.h"
#include "libprofile/views/call_tree.h"
#include "libprofile/views/sort.h"

/** What is compared: a row's part of the whole, or its own weight, which is then a time. */
enum op_change_measure { OP_CHANGE_OF_SHARE, OP_CHANGE_OF_TIME, OP_CHANGE_MEASURES };

/** How one row's samples of one event changed. */
struct op_difference {
	struct op_weighted_tally sides[OP_SIDES]; /* in an inclusive comparison, with all below */
	struct op_tally own[OP_SIDES]; /* the samples in the row's own code */
	struct op_interval points; /* of the share */
	struct op_interval weight; /* in the event's unit */
	/* This is false if the row has no samples, or could never be matched on the other side. */
	bool judged;
};

struct op_compared_row {
	/*
	 * The row as the new profile has it, or as the old one does if the new has no samples in
	 * it.
	 */
	struct op_row row;
	/* The image in each profile; NULL if it has no samples. */
	const struct op_image_ref *images[OP_SIDES];
	struct op_difference *changes; /* one for each class */
};

/** A zeroed one is empty. It points into the tables or profiles that it was made from. */
struct op_comparison {
	const struct op_profile *profiles[OP_SIDES];
	size_t class_count; /* both profiles have one class for each event */
	size_t tests; /* how many changes were judged */
	struct op_difference *totals; /* of each class as a whole */
	bool several_apps, inclusive;

	struct op_dict rows; /* of struct op_compared_row, of every level */
	struct op_dict names;
	struct op_pairing pairing;
	struct op_call_tree trees[OP_SIDES]; /* if it is inclusive, these own the rows' names */
	struct op_arena arena;
};

/** Fail with EINVAL unless two profiles, which are merged on every axis, show the same events. */
int op_require_same_events(const struct op_profile *old, const struct op_profile *new,
			   struct op_error *err);

/**
 * Fill the zeroed @comparison, and the zeroed table @ret with its rows, to be sorted and shown.
 * Tables by image give applications with nested images; tables by function give functions. The
 * profiles must be merged on every axis. Fails with EINVAL unless they show the same events.
 */
int op_compare(const struct op_table sides[OP_SIDES], const struct op_notices *notices,
	       struct op_error *err, struct op_comparison *comparison, struct op_table *ret);

/**
 * Likewise for the samples in and below each function, in profiles that were @loaded with
 * OP_DETAIL_STACKS. An inlined call counts for the function that holds it: finding it takes the
 * build's debug information, and the old build is often gone. @lines looks up the rows' sources.
 */
int op_compare_inclusive(struct op_profile *const sides[OP_SIDES],
			 const struct op_profile_options *loaded, bool lines, struct op_error *err,
			 struct op_comparison *comparison, struct op_table *ret);
void op_comparison_deinit(struct op_comparison *comparison);

/**
 * Drop the top-level rows of @table that changed by less than @percent: of their own old share, or
 * of the old profile's whole time.
 */
void op_comparison_apply_threshold(const struct op_comparison *comparison, struct op_table *table,
				   enum op_change_measure measure, double percent);

/** Sort @table. Times are sorted by the size of their change, unless @order has a key. */
void op_comparison_sort(struct op_table *table, enum op_change_measure measure,
			struct op_sort_order order);

/** Return the changes of a @row from the table that op_compare() filled. */
static inline const struct op_compared_row *op_row_compared(const struct op_row *row)
{
	return OP_CONTAINER_OF(row, const struct op_compared_row, row);
}

static inline const struct op_profile_event *
op_compared_event(const struct op_comparison *comparison, size_t class_index)
{
	return comparison->profiles[OP_NEW]->classes.items[class_index].event;
}

/** The share that @row has of a class on one side, from 0 to 100. */
double op_compared_percent(const struct op_comparison *comparison, const struct op_row *row,
			   size_t class_index, enum op_side side);

/**
 * Set *@ret to the change of @row's share or time, as a percentage of the old one. Returns false if
 * that is 0.
 */
bool op_relative_change(const struct op_comparison *comparison, const struct op_row *row,
			size_t class_index, enum op_change_measure measure, double *ret);

static inline bool op_difference_vanished(const struct op_difference *change)
{
	return change->sides[OP_OLD].tally.count && !change->sides[OP_NEW].tally.count;
}

static inline struct op_interval op_difference_in(const struct op_difference *change,
						  enum op_change_measure measure)
{
	return measure == OP_CHANGE_OF_TIME ? change->weight : change->points;
}

static inline bool op_difference_significant(const struct op_difference *change,
					     enum op_change_measure measure)
{
	return change->judged && op_beyond_noise(op_difference_in(change, measure));
}

/**
 * Did @row grow by more than @percent, even at the low end of its confidence interval? For a share
 * that is percentage points. For a time it is a percentage of the old profile's whole time.
 */
bool op_compared_exceeds(const struct op_comparison *comparison, const struct op_row *row,
			 size_t class_index, enum op_change_measure measure, double percent);
