// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/calendar.h"

#include <time.h>

/*
 * The first time after @time at which a clock that runs @shift ahead shows a multiple of @period.
 */
static int64_t next_multiple(int64_t time, int64_t shift, int64_t period)
{
	int64_t past = ((time % period + shift) % period + period) % period;
	int64_t end;

	return __builtin_add_overflow(time, period - past, &end) ? INT64_MAX : end;
}

static int64_t zone_offset(int64_t time)
{
	time_t seconds = (time_t)(time / OP_NS_PER_SECOND);
	struct tm local;

	return localtime_r(&seconds, &local) ? local.tm_gmtoff * OP_NS_PER_SECOND : 0;
}

static int64_t local_day_end(int64_t time)
{
	int64_t guess = next_multiple(time, zone_offset(time), OP_NS_PER_DAY);

	/*
	 * Daylight saving may begin or end before midnight, so use the offset that applies just
	 * before it.
	 */
	return next_multiple(time, zone_offset(guess - 1), OP_NS_PER_DAY);
}

int64_t op_utc_day_end(int64_t time)
{
	return next_multiple(time, 0, OP_NS_PER_DAY);
}

int64_t op_hour_end(int64_t time)
{
	int64_t hour = next_multiple(time, 0, OP_NS_PER_HOUR), local = local_day_end(time);

	return OP_MIN(hour, local);
}

int64_t op_day_end(int64_t time)
{
	int64_t utc = op_utc_day_end(time), local = local_day_end(time);

	return OP_MIN(utc, local);
}
