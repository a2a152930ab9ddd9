// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Brings changes and samples from many CPUs to the collector in time order. Counts add up in any
 * order, so samples are never sorted among themselves: between two changes, each stream is simply
 * read in turn, in place.
 */
#pragma once

#include "libcollect/core/collector.h"

struct op_queued_change {
	struct op_change change; /* without its path */
	struct op_mapped_image mapped; /* held */
	uint64_t arrival;
};

struct op_order {
	struct op_change_sink sink; /* resolves a change at once, and queues it */
	struct op_collector *collector;
	OP_ARRAY(struct op_queued_change) queue;
	size_t applied; /* of the queue, during op_order_run() */
	uint64_t arrivals;
	bool unsorted;
	bool lost_changes; /* set when such a change arrives; the owner clears it */
};

void op_order_init(struct op_order *order, struct op_collector *collector);
/** Call it before the collector is destroyed. */
void op_order_deinit(struct op_order *order);

/** Pass on all that is earlier than @until. Every change before that time must have arrived. */
int op_order_run(struct op_order *order, struct op_stream *const *streams, size_t count,
		 uint64_t until, struct op_error *err);

/** Is a change waiting that would undo or repeat @change? Then @change is from the future. */
bool op_order_supersedes(const struct op_order *order, const struct op_change *change);
