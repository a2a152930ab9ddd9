// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel driver as a source. It reports no forks or maps: each sample says what was mapped. */
#pragma once

#include "libcollect/options.h"
#include "libcollect/source.h"

/**
 * As op_perf_source_create(). The message of a failure reads as the reason why the driver cannot
 * be used, such as "the driver is not loaded".
 */
int op_driver_source_create(const struct op_recorder_options *options,
			    const struct op_event_spec *events, struct op_error *err,
			    struct op_source **ret);
