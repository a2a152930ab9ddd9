// SPDX-License-Identifier: GPL-2.0-or-later
/* Describes a perf.data's events and machine as a run of ours. */
#pragma once

#include "libcollect/perfdata/header.h"
#include "libcollect/run_description.h"

/** Set the first field and zero the rest. */
struct op_perf_data_run {
	const struct op_perf_data_header *header;
	struct op_run_description description;
	struct {
		uint32_t event; /* an index into the header's events */
		uint64_t samples, weight;
	} chosen[OP_MAX_EVENTS];
	size_t chosen_count;
};

/**
 * Make every event but perf's dummy ones an event of the run. If there are too many for a run, none
 * is chosen here, and each is added when its first sample comes.
 */
void op_perf_data_run_begin(struct op_perf_data_run *run);

/** Set @sample's `event` from the header's @event. Fails if too many have samples. */
int op_perf_data_run_assign(struct op_perf_data_run *run, uint32_t event, struct op_error *err,
			    struct op_sample *sample);

/** Fill `description`, except for the run's id. */
int op_perf_data_run_describe(struct op_perf_data_run *run, struct op_error *err);
