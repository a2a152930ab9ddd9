// SPDX-License-Identifier: GPL-2.0-or-later
/* How far sampling noise can move a share. docs/comparing.md gives the method. */
#pragma once

#include <stdbool.h>

#include "libformat/key_counts.h"

/** The chance that noise alone marks any row of a comparison is at most this. */
#define OP_FALSE_ALARM_RATE 0.01

/** Some samples, and how evenly their weight is spread. A zeroed one is empty. */
struct op_weighted_tally {
	struct op_tally tally;
	double squares; /* the sum of the squared weights, were each tally's samples all alike */
};

void op_weighted_tally_add(struct op_weighted_tally *sum, struct op_tally tally);

/** A part of one profile, and the whole, which the same tallies were added to. */
struct op_share {
	struct op_weighted_tally part, whole;
};

/** In percentage points. */
struct op_interval {
	double estimate, low, high;
};

/** How many standard deviations noise may reach when @tests shares are judged together. */
double op_noise_limit(size_t tests);

/** The new share less the old one, and the true changes that noise within @limit leaves open. */
struct op_interval op_share_change(struct op_share old, struct op_share new, double limit);

static inline bool op_beyond_noise(struct op_interval change)
{
	return change.low > 0 || change.high < 0;
}
