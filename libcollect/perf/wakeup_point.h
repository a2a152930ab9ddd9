// SPDX-License-Identifier: GPL-2.0-or-later
/* The tracepoint that tells when a blocked thread becomes runnable. Switch records do not. */
#pragma once

#include <stdint.h>

#include "libutil/error.h"

struct op_wakeup_point {
	uint64_t id; /* for PERF_TYPE_TRACEPOINT; never 0 */
	uint32_t tid_offset; /* where the woken thread's id is in a raw sample */
};

/**
 * Find the sched_wakeup tracepoint. It fails if tracefs cannot be read, or in a pid namespace,
 * where the tracepoint's thread ids would not match those in the other records.
 */
int op_wakeup_point_find(struct op_error *err, struct op_wakeup_point *ret);
