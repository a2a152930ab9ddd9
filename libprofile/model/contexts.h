// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * When samples were taken, and whose they are. A profile that is loaded with the option `contexts`
 * keeps each context's samples in buckets of their own, so that a viewer can select and group them
 * afterwards without loading again.
 */
#pragma once

#include "libprofile/model/owners.h"
#include "libprofile/model/timeline.h"

enum { OP_MAX_TIME_SLICES = 1024 };

/**
 * The windows that start within one step of the clock. Times are milliseconds since 1970. Every
 * window of a slice starts at or after `start_ms`, and before both `end_ms` and the next slice's
 * start. So since: and until: can select exactly any run of slices.
 */
struct op_time_slice {
	int64_t start_ms, end_ms;
};

/** A zeroed one is empty. */
struct op_time_slices {
	OP_ARRAY(struct op_time_slice) all; /* by their start */
	int64_t step_ms;
};

/** Return @window as a slice of its own. */
struct op_time_slice op_time_slice_of(const struct op_dated_range *window);

/** Order two struct op_time_slice by their start. */
int op_time_slice_compare(const void *a, const void *b);

/** Join slices by ever longer steps of the clock, until at most @most are left, which is not 0. */
void op_time_slices_join(struct op_time_slices *slices, size_t most);

/** The index of the last slice that starts at @moment_ms or before, or else 0. */
size_t op_time_slices_find(const struct op_time_slices *slices, int64_t moment_ms);

/** The struct is hashed as bytes, so it must have no padding. */
struct op_sample_context {
	size_t slice; /* 0 without the option `timeline` */
	const struct op_owner *process, *thread, *cgroup;
	size_t runnable; /* 1 if the thread was waiting for a CPU, and otherwise 0 */
};

/** A zeroed one is empty. */
struct op_sample_contexts {
	struct op_time_slices slices;
	struct op_dict all; /* of struct op_sample_context */
};

void op_sample_contexts_deinit(struct op_sample_contexts *contexts);

/**
 * Find or add the context of a series with @labels, in a block of @range. @times must have all its
 * windows by now. Returns NULL when memory runs out.
 */
const struct op_sample_context *op_sample_contexts_find(struct op_sample_contexts *contexts,
							struct op_time_series *times,
							struct op_owners *owners,
							const struct op_range *range,
							struct op_labels labels);
