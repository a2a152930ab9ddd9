// SPDX-License-Identifier: GPL-2.0-or-later
/* Warnings for a profile that has missed part of what it was to cover. */
#pragma once

#include "libcollect/recorder/recorder.h"
#include "libmachine/command_cgroup.h"

/** Warn if many tasks were short. Events on tasks miss each task's last, partial period. */
void op_warn_of_short_tasks(const struct op_recorder_status *status,
			    const struct op_notices *notices);

/** Warn if the kernel ended the events of some tasks when they ran a privileged program. */
void op_warn_of_privileged_programs(const struct op_recorder_status *status,
				    const struct op_notices *notices);

/** Warn if some of the command's @cpu_seconds were spent outside @cgroup, and so not sampled. */
void op_warn_of_escapes(const struct op_command_cgroup *cgroup, double cpu_seconds,
			const struct op_notices *notices);
