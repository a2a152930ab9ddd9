// SPDX-License-Identifier: GPL-2.0-or-later
/* What to ask the kernel for: the attributes and the ring of one event, on any CPU. */
#pragma once

#include "libcollect/options.h"
#include "libcollect/perf/decode.h"
#include "libcollect/perf/wakeup_point.h"

/** A CPU that does nothing but start processes takes about half a second to fill this. */
enum { OP_PERF_ROOMY_CHANGE_BYTES = 512 << 10 };

struct op_perf_request {
	struct perf_event_attr attr;
	/* Its `sample_type` is left unset, since that is final only once the event is open. */
	struct op_perf_layout layout;
	const char *name;
	size_t ring_size;
	/* A time in which the ring cannot fill to its watermark; 0 if that is not known. */
	int64_t safe_sleep;
	bool by_cgroup; /* it is opened on the options' cgroups, not on the scope's tasks */
};

/**
 * Rings of samples are larger for the runtimes' sake. They give that up first, in this many
 * halvings that leave the other rings as they are.
 */
unsigned int op_perf_spare_halvings(const struct op_recorder_options *options);

/* The rings are halved @shrink times, to fit the limit on locked memory. */
struct op_perf_request op_perf_change_request(const struct op_recorder_options *options,
					      unsigned int shrink);
struct op_perf_request op_perf_sample_request(const struct op_recorder_options *options,
					      const struct op_event_spec *event,
					      unsigned int shrink);
/** This event covers every task on a CPU, since any of them may wake a task that is followed. */
struct op_perf_request op_perf_wakeup_request(const struct op_recorder_options *options,
					      struct op_wakeup_point point, unsigned int shrink);
