// SPDX-License-Identifier: GPL-2.0-or-later
#include "libmachine/record_clock.h"

#include <stdbool.h>

#include "libopagent/opsample.h"
#include "libutil/clock.h"

int64_t op_record_clock(void)
{
	static _Thread_local bool known;
	static _Thread_local int64_t offset;

	if (!known)
		offset = (int64_t)op_region_clock_offset_();
	known = true;
	return op_now(CLOCK_MONOTONIC) - offset;
}
