// SPDX-License-Identifier: GPL-2.0-or-later
/* From what a recording asks for to a source that gives it, or to the reason why not. */
#pragma once

#include "libcollect/recorder/recorder.h"
#include "libcollect/source.h"

/** Fills @events with those of @options as they are really sampled. What falls short is a notice.
 */
int op_recording_source_open(const struct op_recorder_options *options,
			     struct op_event_spec *events, struct op_error *err,
			     struct op_source **ret);
