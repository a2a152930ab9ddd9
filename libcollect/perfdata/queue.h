// SPDX-License-Identifier: GPL-2.0-or-later
/* Puts a recording's samples and changes in time order, holding a bounded number of them. */
#pragma once

#include "libcollect/core/order.h"

struct op_waiting_sample {
	struct op_sample sample; /* it owns `frames` */
	uint64_t arrival;
};

struct op_perf_data_queue {
	struct op_order order;
	struct op_stream stream;
	OP_ARRAY(struct op_waiting_sample) samples;
	size_t passed; /* how many of `samples` the collector has read so far */
	size_t sample_bytes;
	uint64_t arrivals;
	uint64_t latest, latest_of_last_round;
};

void op_perf_data_queue_init(struct op_perf_data_queue *queue, struct op_collector *collector);
/** Call it before the collector is destroyed. */
void op_perf_data_queue_deinit(struct op_perf_data_queue *queue);

int op_perf_data_queue_sample(struct op_perf_data_queue *queue, const struct op_sample *sample,
			      struct op_error *err);
int op_perf_data_queue_change(struct op_perf_data_queue *queue, const struct op_change *change,
			      struct op_error *err);

/**
 * Call it at perf's end-of-round record. perf has read every ring once more, so no record older
 * than the previous round's latest can still come, and those are passed to the collector.
 */
int op_perf_data_queue_end_round(struct op_perf_data_queue *queue, struct op_error *err);
int op_perf_data_queue_finish(struct op_perf_data_queue *queue, struct op_error *err);
