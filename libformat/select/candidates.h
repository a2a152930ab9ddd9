// SPDX-License-Identifier: GPL-2.0-or-later
/* The one rule for nested ranges of flushes, which both windows and units follow. */
#pragma once

#include "libformat/input.h"
#include "libutil/array.h"

/** An input's offer of `amount` (flushes or samples) for a range. Only a group's claims compete. */
struct op_claim {
	uint64_t first, last, amount;
	/* Of equal ranges the highest rank stands, then the earliest time, then the first input. */
	uint64_t rank;
	int64_t time;
	uint32_t group, input;
	/* Set by op_claims_settle(). */
	struct op_claim *parent; /* the next larger range, or NULL */
	uint64_t finer; /* what the ranges inside this one add up to */
	bool hidden; /* by an equal range, or by a larger one that was chosen */
	bool chosen;
};

typedef OP_ARRAY(struct op_claim *) op_claims;

/**
 * Sort @claims by group and position, each range before those inside it, and choose disjoint
 * ones: the finer ranges where they amount to as much as the coarse one, else the coarse one.
 * Ranges that overlap without nesting are EBADMSG; @inputs names their owners.
 */
int op_claims_settle(op_claims *claims, struct op_input *const *inputs, struct op_error *err);
