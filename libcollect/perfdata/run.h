// SPDX-License-Identifier: GPL-2.0-or-later
/* A recording's events and machine, as those of a run. */
#pragma once

#include "libcollect/perfdata/header.h"
#include "libcollect/run_description.h"

/** Set the first field and zero the rest. */
struct op_perf_data_run {
	const struct op_perf_data_header *header;
	struct op_run_description description;
	struct {
		uint32_t event; /* in the header */
		uint64_t samples, weight;
	} chosen[OP_MAX_EVENTS];
	size_t chosen_count;
};

/** Choose all but perf's dummy events, if a run has room for them. Else they need a sample. */
void op_perf_data_run_begin(struct op_perf_data_run *run);

/** Set @sample's `event` from the header's @event. Fails if too many have samples. */
int op_perf_data_run_assign(struct op_perf_data_run *run, uint32_t event, struct op_error *err,
			    struct op_sample *sample);

/** Fill `description`, except for the run's id. */
int op_perf_data_run_describe(struct op_perf_data_run *run, struct op_error *err);
