// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A session's windows in the order they were recorded, and the choice of which to roll up, expire
 * or forget. Age is the time recorded since, never the date: a clock may say anything.
 *
 * Only whole neighbours of one run are ever joined, so all ranges that a run has had nest.
 */
#pragma once

#include "libformat/session/committer.h"
#include "libformat/window_index.h"
#include "libutil/dict.h"

struct op_past_window {
	struct op_range range;
	int64_t start, end; /* since 1970 */
	int64_t utc_offset;
	uint64_t bytes; /* of its blocks; the caller adds them up */
	uint32_t record_bytes; /* of its chunk, and its run's if it is the run's first */
	bool inner; /* it lies in another, as after an import, and goes with that */
	bool has_samples, expired;
	/* What is planned. */
	bool joins_previous, expires, forgotten;
};

/** A zeroed one is empty. */
struct op_history {
	OP_ARRAY(struct op_past_window) windows; /* the oldest first */
	op_window_index index;
	bool damaged; /* if set, the windows are marked with OP_COUNTER_DAMAGE when written */
	bool changed; /* something is planned */
};

void op_history_deinit(struct op_history *history);

/** Replace @history with what @ledger's journal says. */
int op_history_read(struct op_history *history, const struct op_ledger *ledger,
		    struct op_error *err);

/** The window that a block of @range counts in, or NULL. */
struct op_past_window *op_history_find(const struct op_history *history,
				       const struct op_range *range);

/** The newest windows keep their resolution while they are within all three. */
struct op_recency {
	int64_t age;
	uint64_t bytes;
	size_t windows;
};

/** Plan to join the windows that are not @recent, as far as @period_end of the first one. */
void op_history_roll_up(struct op_history *history, struct op_recency recent,
			int64_t (*period_end)(int64_t time));

/** Plan to expire the oldest windows, until blocks of no more than @bytes are left. */
void op_history_expire(struct op_history *history, uint64_t bytes);

/**
 * Plan to keep the records of expired windows within @bytes, by joining them or else forgetting
 * the oldest. No block of theirs may be left.
 */
void op_history_bound_expired(struct op_history *history, uint64_t bytes);

/** Replace the journal with one that follows the plan, and read that. */
int op_history_write(struct op_history *history, struct op_ledger *ledger, struct op_error *err);
