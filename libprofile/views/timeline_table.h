// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One event's samples over time, with the busiest owners of each interval. It needs the option
 * `timeline`. An interval is made of whole windows, so its figures are exact, and are those of a
 * report on the same span.
 */
#pragma once

#include "libprofile/model/profile.h"

struct op_timeline_share {
	const char *name; /* a program's path, or the label of an op_owner */
	struct op_tally tally;
};

struct op_timeline_row {
	int64_t start, end; /* nanoseconds since 1970 */
	uint64_t window_count, duration_ns; /* the duration is the sum of the windows' lengths */
	struct op_machine_time machine;
	struct op_tally total;
	OP_ARRAY(struct op_timeline_share) shares; /* the busiest first */
};

/** A zeroed one is empty. It points into its profile. */
struct op_timeline_table {
	OP_ARRAY(struct op_timeline_row) rows; /* the earliest first */
};

/**
 * Fill the zeroed @table with at most @most_rows intervals. Windows are joined by a round step of
 * the local clock, the shortest that is enough. Fails with ENODATA if the windows have no times,
 * and with EINVAL if a filter by function has left samples out.
 */
int op_timeline_table_build(const struct op_profile *profile, const struct op_profile_event *event,
			    size_t most_rows, struct op_error *err,
			    struct op_timeline_table *table);
void op_timeline_table_deinit(struct op_timeline_table *table);

/**
 * The weight for each nanosecond of @interval. For an event that weighs time, that is the mean
 * number of busy CPUs, or of waiting threads, on each machine.
 */
static inline double op_timeline_load(const struct op_timeline_row *interval)
{
	return interval->duration_ns ?
		       (double)interval->total.weight / (double)interval->duration_ns :
		       0;
}
