// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Lists a session's windows in the order they were recorded, and plans which to join, expire or
 * forget. A window's age is the total duration of the windows after it. Dates are not used for age,
 * because the clock may be wrong.
 *
 * Only whole, adjacent windows of one run are joined, so all the ranges that a run has ever had
 * nest.
 */
#pragma once

#include "libformat/session/committer.h"
#include "libformat/window_index.h"
#include "libutil/dict.h"

struct op_past_window {
	struct op_range range;
	/* Nanoseconds since 1970. */
	int64_t start, end;
	int64_t utc_offset;
	/* The size of the window's blocks, descriptions and names, which the caller adds up. */
	uint64_t bytes;
	/*
	 * The size of the window's journal chunk, plus the run's chunks for a run's first window.
	 */
	uint32_t record_bytes;
	/*
	 * The window lies inside another, as after an import, and is treated as part of that one.
	 */
	bool inner;
	bool has_samples, expired;
	/* What op_history_write() is to do with the window. */
	bool joins_previous, expires, forgotten;
};

/** A session's windows and the plan for them. A zeroed struct is empty. */
struct op_history {
	OP_ARRAY(struct op_past_window) windows; /* the oldest first */
	op_window_index index;
	bool damaged; /* if set, the windows are marked with OP_COUNTER_DAMAGE when written */
	/* A change is planned for at least one window. */
	bool changed;
};

void op_history_deinit(struct op_history *history);

/** Replace @history with the first @count windows in @committer's journal, or all it has. */
int op_history_read(struct op_history *history, const struct op_committer *committer, size_t count,
		    struct op_error *err);

/** The window that a block of @range counts in, or NULL. */
struct op_past_window *op_history_find(const struct op_history *history,
				       const struct op_range *range);

/**
 * Which windows count as recent, and so are not joined: the newest ones that together stay within
 * all three limits.
 */
struct op_recency {
	int64_t age;
	uint64_t bytes;
	size_t windows;
};

/**
 * Plan to join adjacent windows that are not @recent. Each joined window ends no later than
 * @period_end gives for its start, and has blocks of at most @max_bytes.
 */
void op_history_roll_up(struct op_history *history, struct op_recency recent,
			int64_t (*period_end)(int64_t time), uint64_t max_bytes);

/** How many bytes of blocks an expiry should leave. Windows only expire whole. */
struct op_retention {
	uint64_t aim;
	uint64_t least; /* down to this, it goes on to the end of a UTC day */
	uint64_t most; /* up to this, it spares a window if that comes nearer to `aim` */
	uint64_t floor; /* it never leaves less, whatever the others say */
};

/** Plan to expire the oldest windows. */
void op_history_expire(struct op_history *history, struct op_retention retention);

/**
 * Plan to keep the journal records of expired windows within @bytes, by joining those windows or
 * else forgetting the oldest. Their blocks must already be gone from the sample files.
 */
void op_history_bound_expired(struct op_history *history, uint64_t bytes);

/**
 * Replace the journal with one that carries out the plan, and reload @history from the new journal.
 * Windows that were flushed after @history was read are kept as they are, and stay out of it.
 */
int op_history_write(struct op_history *history, struct op_committer *committer,
		     struct op_error *err);
