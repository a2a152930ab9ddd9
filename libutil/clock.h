// SPDX-License-Identifier: GPL-2.0-or-later
/* Reading a clock as a number of nanoseconds. */
#pragma once

#include <time.h>

#include "libutil/macros.h"

/** The time on @clock, in nanoseconds. */
static inline int64_t op_now(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return now.tv_sec * OP_NS_PER_SECOND + now.tv_nsec;
}
