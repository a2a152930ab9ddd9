// SPDX-License-Identifier: GPL-2.0-or-later
/* From the kernel's perf_event records, in this machine's byte order, to plain ones. */
#pragma once

#include <linux/perf_event.h>

#include "libcollect/source.h"
#include "libcollect/user_state.h"

enum { OP_PERF_MAX_FRAMES = 1024 };

/** For OFF_CPU: the event has records of switches, and perhaps a sample at each. */
enum op_perf_switches { OP_SWITCHES_NONE, OP_SWITCHES_ONLY, OP_SWITCHES_SAMPLED };

/** What an event's records hold. It must have a thread id, a time, and sample_id_all. */
struct op_perf_layout {
	uint64_t sample_type;
	uint64_t period; /* the weight of a sample that carries none */
	uint32_t max_depth; /* stacks are cut here; at most OP_PERF_MAX_FRAMES */
	bool data_maps; /* decode the mappings that are not executable too */
	bool only_stack_pointer; /* of the user registers */
	enum op_perf_switches switches;
};

struct op_perf_stack {
	uint64_t frames[OP_PERF_MAX_FRAMES];
	struct op_user_state user;
};

/**
 * Decode a sample, or a record of loss or throttling; false for any other record. `event` is
 * left as it is, and so is `cpu` unless the record has one. The sample may point into @stack.
 */
bool op_perf_decode_sample(const struct op_perf_layout *layout,
			   const struct perf_event_header *record, struct op_perf_stack *stack,
			   struct op_sample *sample);

/** Decode a change to executable memory; false for any other record. The path is in @record. */
bool op_perf_decode_change(const struct op_perf_layout *layout,
			   const struct perf_event_header *record, struct op_change *ret);

/** The time of a record that is not a sample, or 0. */
uint64_t op_perf_record_time(const struct op_perf_layout *layout,
			     const struct perf_event_header *record);
