// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Brings changes and samples from many CPUs to the collector in time order. Counts add up in any
 * order, so samples are never sorted among themselves: between two changes, each stream is simply
 * read in turn, in place.
 */
#pragma once

#include "libcollect/core/collector.h"
#include "libcollect/maps/copied_code.h"

struct op_queued_change {
	struct op_change change; /* without its path */
	struct op_mapped_image mapped; /* held */
	uint64_t arrival;
};

struct op_order {
	struct op_change_sink sink; /* resolves a change at once, and queues it */
	struct op_collector *collector;
	struct op_copied_code *copied_code; /* borrowed; NULL if no process's memory may be read */
	OP_ARRAY(struct op_queued_change) queue;
	size_t applied; /* during op_order_run(), how many queued changes have been applied */
	uint64_t arrivals;
	bool unsorted;
	bool lost_changes; /* set when an OP_CHANGE_LOST arrives; the owner clears it */
};

void op_order_init(struct op_order *order, struct op_collector *collector);
/** Call it before the collector is destroyed. */
void op_order_deinit(struct op_order *order);

/**
 * Give the collector every change and sample that is earlier than @until. All the changes before
 * that time must have been queued already.
 */
int op_order_run(struct op_order *order, struct op_stream *const *streams, size_t count,
		 uint64_t until, struct op_error *err);

/*
 * /proc shows a state that is newer than the sample being attributed. These two say which parts of
 * it the queued changes have yet to bring about. Each searches the whole queue.
 */

/** Does a queued exec, fork or loss replace all that is known of the process @pid? */
bool op_order_replaces_process(const struct op_order *order, uint32_t pid);

/** Add to @ranges the addresses that queued changes map in @pid. False when memory runs out. */
bool op_order_list_queued_maps(const struct op_order *order, uint32_t pid,
			       struct op_address_space *ranges);
