// SPDX-License-Identifier: GPL-2.0-or-later
/* What a session says about the recording that made it: the machine, the events, the settings. */
#pragma once

#include "libcollect/options.h"
#include "libcollect/source.h"
#include "libutil/arena.h"
#include "libutil/array.h"

/** A zeroed description is empty. `run` points into the other fields. */
struct op_run_description {
	struct op_run run;
	struct op_event events[OP_MAX_EVENTS];
	OP_ARRAY(struct op_label) labels;
	struct op_arena arena;
};

/** Describe a recording of @events, each with its `count`. The run's id is left to the caller. */
int op_run_describe(struct op_run_description *description,
		    const struct op_recorder_options *options, const struct op_event_spec *events,
		    const struct op_source *source, struct op_error *err);
/**
 * Describe a recording that was made elsewhere, from its @labels and @events. Labels whose value is
 * NULL or empty are left out.
 */
int op_run_describe_foreign(struct op_run_description *description, const struct op_label *labels,
			    size_t label_count, const struct op_event_spec *events,
			    size_t event_count, struct op_error *err);
void op_run_description_deinit(struct op_run_description *description);

/** A new random id. It never waits, though a device may have little entropy just after boot. */
struct op_run_id op_new_run_id(void);
