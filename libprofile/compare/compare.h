// SPDX-License-Identifier: GPL-2.0-or-later
/* Comparing two profiles row by row, and telling which changes exceed sampling noise. */
#pragma once

#include "libprofile/compare/pairing.h"
#include "libprofile/compare/significance.h"
#include "libprofile/views/table.h"

/** How one row's share of one event changed. */
struct op_difference {
	struct op_weighted_tally sides[OP_SIDES];
	struct op_interval points;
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

/** A zeroed one is empty. It points into the two tables that it was made from. */
struct op_comparison {
	const struct op_profile *profiles[OP_SIDES];
	size_t class_count; /* both profiles have one class for each event */
	size_t tests; /* how many changes were judged */
	bool several_apps;

	struct op_dict rows; /* of struct op_compared_row, of every level */
	struct op_dict names;
	struct op_pairing pairing;
	struct op_arena arena;
};

/**
 * Fill the zeroed @comparison, and the zeroed table @ret with its rows, to be sorted and shown.
 * Tables by image give applications with nested images; tables by function give functions. The
 * profiles must be merged on every axis. Fails with EINVAL unless they show the same events.
 */
int op_compare(const struct op_table sides[OP_SIDES], const struct op_notices *notices,
	       struct op_error *err, struct op_comparison *comparison, struct op_table *ret);
void op_comparison_deinit(struct op_comparison *comparison);

/** Drop the top-level rows of @table whose share changed by less than @percent of itself. */
void op_comparison_apply_threshold(const struct op_comparison *comparison, struct op_table *table,
				   double percent);

/** Return the changes of a @row from the table that op_compare() filled. */
static inline const struct op_compared_row *op_row_compared(const struct op_row *row)
{
	return OP_CONTAINER_OF(row, const struct op_compared_row, row);
}

/** The share that @row has of a class on one side, from 0 to 100. */
double op_compared_percent(const struct op_comparison *comparison, const struct op_row *row,
			   size_t class_index, enum op_side side);

/**
 * Set *@ret to the change of @row's share, as a percentage of its old share. Returns false if the
 * old share is 0.
 */
bool op_relative_change(const struct op_comparison *comparison, const struct op_row *row,
			size_t class_index, double *ret);

static inline bool op_difference_vanished(const struct op_difference *change)
{
	return change->sides[OP_OLD].tally.count && !change->sides[OP_NEW].tally.count;
}

static inline bool op_difference_significant(const struct op_difference *change)
{
	return change->judged && op_beyond_noise(change->points);
}

/** Did the share grow by more than @points, even at the low end of its confidence interval? */
static inline bool op_difference_exceeds(const struct op_difference *change, double points)
{
	return change->judged && change->points.low > points;
}
