// SPDX-License-Identifier: GPL-2.0-or-later
/* The accounting of a stretch of time: what became of every sample. */
#pragma once

#include "libformat/runtime_frames.h"
#include "libformat/sink.h"
#include "libmachine/event.h"
#include "libmachine/machine.h"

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

struct op_event_fates {
	uint64_t taken; /* counted independently of the fates, whose sum should equal it */
	uint64_t fates[OP_FATE_COUNT];
	uint64_t lost, throttled, skipped;
	uint64_t enabled_ns, running_ns; /* of a hardware event */
};

struct op_fates {
	struct op_event_fates events[OP_MAX_EVENTS];
	struct op_cpu_times cpu;
	struct op_left_native left_native[OP_RUNTIME_COUNT];
};

void op_fates_add(struct op_fates *sum, const struct op_fates *counts);

/** All events together. */
struct op_event_fates op_fates_total(const struct op_fates *counts);
uint64_t op_fates_dropped(const struct op_event_fates *counts);

/** Were all the samples idle, with none lost or throttled? */
bool op_fates_is_quiet(const struct op_fates *counts);

/** Put @window, with @counts for its counters. */
int op_fates_put_window(const struct op_fates *counts, const struct op_run *run,
			struct op_window window, struct op_sink *sink, struct op_error *err);
