// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * How far sampling noise can move a share or a time. docs/comparing.md gives the method. The
 * exported page judges times in the browser, so opexport/page/noise.js must change along with this.
 */
#pragma once

#include <stdbool.h>

#include "libformat/key_counts.h"

/** The chance that noise alone marks any row of a comparison is at most this. */
#define OP_FALSE_ALARM_RATE 0.01

/** Some samples, and how evenly their weight is spread. A zeroed one is empty. */
struct op_weighted_tally {
	struct op_tally tally;
	/*
	 * The sum of the squared weights, assuming that the samples within each added tally weigh
	 * the same.
	 */
	double squares;
};

void op_weighted_tally_add(struct op_weighted_tally *sum, struct op_tally tally);

/** One row's samples, and those of its whole profile, which include them. */
struct op_share {
	struct op_weighted_tally part, whole;
};

/** An estimate and its confidence interval. */
struct op_interval {
	double estimate, low, high;
};

/**
 * Return how many standard deviations a change must exceed to count as more than noise, when @tests
 * rows are judged together.
 */
double op_noise_limit(size_t tests);

/**
 * Return the new share minus the old one, in percentage points, with a confidence interval of
 * @limit standard deviations.
 */
struct op_interval op_share_change(struct op_share old, struct op_share new, double limit);

/**
 * Likewise for the part's weight, in the event's unit. The wholes only show how much a sample
 * weighs, so each must have at least one.
 */
struct op_interval op_weight_change(struct op_share old, struct op_share new, double limit);

static inline bool op_beyond_noise(struct op_interval change)
{
	return change.low > 0 || change.high < 0;
}
