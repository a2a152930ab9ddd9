// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses between the driver and perf_event. */
#pragma once

#include "libcollect/recorder/recorder.h"
#include "libcollect/source.h"

/** Open a source as op_perf_source_create() does. Its `reason` says why it is that one. */
int op_backend_open(const struct op_recorder_options *options, struct op_event_spec *events,
		    struct op_error *err, struct op_source **ret);
