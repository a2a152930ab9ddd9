// SPDX-License-Identifier: GPL-2.0-or-later
/* When the samples of a profile were taken, by application. */
#pragma once

#include "libformat/key_counts.h"
#include "libutil/dict.h"
#include "libutil/error.h"

struct op_profile_event;

/** The machine's CPU time, summed over its CPUs. All is zero if the recorder did not count it. */
struct op_machine_time {
	uint64_t busy_ns, idle_ns, steal_ns;
};

struct op_dated_range {
	struct op_range range;
	int64_t start, end; /* nanoseconds since 1970 */
	struct op_machine_time machine;
	bool expired; /* it had samples, and all of them are gone */
};

struct op_time_sum {
	struct op_range range;
	const struct op_profile_event *event;
	const char *app; /* or the label of an owner, in a profile that has those */
	struct op_tally tally;
};

/** The raw data of timelines: a sum of samples for each window, event and application. */
struct op_time_series {
	OP_ARRAY(struct op_dated_range) windows;
	struct op_dict sums; /* of struct op_time_sum */
};

/** Add @tally to its sum. @app is an interned path. Returns false when memory runs out. */
bool op_time_series_add(struct op_time_series *time_series, const struct op_range *range,
			const struct op_profile_event *event, const char *app,
			struct op_tally tally);

/** Call this after the last window was added, and before op_time_series_window_at(). */
void op_time_series_sort_windows(struct op_time_series *time_series);
void op_time_series_deinit(struct op_time_series *time_series);

/** The last window of @run that starts at @flush or before, or NULL. */
const struct op_dated_range *op_time_series_window_at(const struct op_time_series *time_series,
						      const struct op_run_id *run, uint64_t flush);
