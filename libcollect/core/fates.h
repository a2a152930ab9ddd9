// SPDX-License-Identifier: GPL-2.0-or-later
/* The accounting of a stretch of time: what became of every sample. */
#pragma once

#include "libformat/sink.h"
#include "libmachine/event.h"

enum op_fate {
	OP_FATE_STORED,
	OP_FATE_IDLE,
	/* The reasons for a drop. */
	OP_FATE_NO_MAPPING,
	OP_FATE_MAPPING_BUSY, /* the driver could not read mappings that were being changed */
	OP_FATE_OTHER_NAMESPACE, /* a process outside our pid namespace */
	OP_FATE_GUEST,
	OP_FATE_IMAGE_FILTER,
	OP_FATE_OUTSIDE_REGION,
	OP_FATE_REGION_UNKNOWN,
	OP_FATE_OVER_BUDGET,
	OP_FATE_COUNT,
};

struct op_event_tally {
	uint64_t fates[OP_FATE_COUNT];
	uint64_t lost, throttled;
	uint64_t enabled_ns, running_ns; /* of a hardware event */
};

/** Nanoseconds, summed over the CPUs. */
struct op_cpu_times {
	uint64_t busy, idle, steal;
};

struct op_tally {
	struct op_event_tally events[OP_MAX_EVENTS];
	struct op_cpu_times cpu;
};

void op_tally_add(struct op_tally *sum, const struct op_tally *tally);

/** All events together. */
struct op_event_tally op_tally_total(const struct op_tally *tally);
uint64_t op_tally_taken(const struct op_event_tally *tally);

/** Did nothing happen but idling? */
bool op_tally_is_quiet(const struct op_tally *tally);

/** Put @window, with @tally for its counters. */
int op_tally_put_window(const struct op_tally *tally, const struct op_run *run,
			struct op_window window, struct op_sink *sink, struct op_error *err);
