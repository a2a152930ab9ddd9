// SPDX-License-Identifier: GPL-2.0-or-later
/* The perf_event source: on each CPU, a ring for each event and one for changes. */
#pragma once

#include "libcollect/options.h"
#include "libcollect/source.h"

/**
 * Open @events, which replace those in @options and each have a `count`. Where the kernel may
 * not be sampled, an event's `kernel` is cleared. They must outlive the source.
 * Release *@ret with its destroy().
 */
int op_perf_source_create(const struct op_recorder_options *options, struct op_event_spec *events,
			  struct op_error *err, struct op_source **ret);
