// SPDX-License-Identifier: GPL-2.0-or-later
/* The tracepoint that tells when a blocked thread becomes runnable. Switch records do not. */
#pragma once

#include <stdint.h>

#include "libutil/error.h"

struct op_wakeup_point {
	uint64_t id; /* for PERF_TYPE_TRACEPOINT; never 0 */
	uint32_t tid_offset; /* of the woken thread's id, in a raw sample */
};

/** Fails, with the reason, unless its records would name threads as our other records do. */
int op_wakeup_point_find(struct op_error *err, struct op_wakeup_point *ret);
