// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the user's settings into a plan: the options that the recorder takes. */
#pragma once

#include "libcollect/recorder/recorder.h"
#include "libcontrol/settings/settings.h"

/** A zeroed plan is empty. `options` points into the plan and its settings, so move neither. */
struct op_plan {
	struct op_recorder_options options;
	struct op_event_spec events[OP_MAX_EVENTS];
	bool default_event; /* none was named, so events[0] was chosen for this machine */
	struct op_arena arena;
};

/** Make @plan from @settings. The caller then fills in the options' `pid` and `notices`. */
int op_plan_init(struct op_plan *plan, const struct op_settings *settings, enum op_scope scope,
		 struct op_error *err);
void op_plan_deinit(struct op_plan *plan);
