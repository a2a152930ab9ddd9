// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks a recording's options and opens a source for them, or explains why that cannot be done. */
#pragma once

#include "libcollect/recorder/recorder.h"
#include "libcollect/source.h"

/**
 * Open the source, and fill @events with the events of @options as they are really sampled. Where
 * the user gets less than was asked for, such as no kernel samples, a notice says so.
 */
int op_recording_source_open(const struct op_recorder_options *options,
			     struct op_event_spec *events, struct op_error *err,
			     struct op_source **ret);
