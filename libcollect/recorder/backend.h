// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses between the driver and perf_event. */
#pragma once

#include "libcollect/recorder/recorder.h"
#include "libcollect/source.h"

/**
 * Open the backend that suits @options, with the arguments of op_perf_source_create(). The source's
 * `reason` tells the user why that backend was chosen.
 */
int op_backend_open(const struct op_recorder_options *options, struct op_event_spec *events,
		    struct op_error *err, struct op_source **ret);
