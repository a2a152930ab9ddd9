// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The hour and day boundaries at which windows end. A day ends at midnight UTC and again at
 * midnight in this machine's time zone, so that a report on either kind of day is exact. All times
 * are nanoseconds since 1970.
 */
#pragma once

#include "libutil/macros.h"

#define OP_NS_PER_HOUR (3600 * OP_NS_PER_SECOND)
#define OP_NS_PER_DAY (24 * OP_NS_PER_HOUR)

/** The first full hour of UTC or local midnight after @time. */
int64_t op_hour_end(int64_t time);

/** The first midnight after @time, UTC or local. */
int64_t op_day_end(int64_t time);

int64_t op_utc_day_end(int64_t time);
