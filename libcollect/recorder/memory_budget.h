// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps a recorder within --max-rss and its cgroup's limit. The budget measures the process and
 * keeps no ledger, so it also sees what libraries take and what the heap wastes. Tables ask it
 * before they grow. Between rounds it sheds what has been taken, and returns free heap.
 */
#pragma once

#include "libcollect/core/collector.h"
#include "libcollect/options.h"

struct op_memory_status {
	uint64_t used, limit; /* both are 0 if there is no limit */
	bool limited_by_cgroup;
	bool shed[OP_MEMORY_USES]; /* the uses that have ever had to give way */
};

/** A zeroed budget has no limit. */
struct op_memory_budget {
	struct op_allowance allowance;
	const struct op_recorder_options *options;
	struct op_collector *collector;
	const struct op_source *source;

	int statm;
	struct op_memory_status status;
	uint64_t heap; /* the anonymous part of `status.used` */
	struct op_collector_memory tables; /* as of the same measurement */
	/* For each use, the smallest request that was refused since the last review; or 0. */
	size_t refused[OP_MEMORY_USES];
	bool trimmed; /* free heap has been returned since the last review */
	/* These are on op_record_clock(). */
	int64_t last_review, next_upkeep, next_shedding, next_notice[OP_MEMORY_USES];
};

/** Find the limit, and set the `ring_limit` of @options to suit it. */
int op_memory_budget_init(struct op_memory_budget *budget, struct op_recorder_options *options,
			  struct op_error *err);
void op_memory_budget_deinit(struct op_memory_budget *budget);

/**
 * Begin to limit @collector. This fails if @source's rings leave too little for it, and posts a
 * notice if they are smaller for the limit's sake.
 */
int op_memory_budget_attach(struct op_memory_budget *budget, const struct op_source *source,
			    struct op_collector *collector, struct op_error *err);

/** Call it between rounds, and after a flush. It never needs a wake-up of its own. */
void op_memory_budget_review(struct op_memory_budget *budget);

/** Must the counts be flushed now, while there is still room for a flush's work? */
bool op_memory_budget_needs_flush(const struct op_memory_budget *budget);

/** The notice that says that @use had to give way, and how to prevent that. */
struct op_error op_memory_notice(const struct op_memory_status *status, enum op_memory_use use);
