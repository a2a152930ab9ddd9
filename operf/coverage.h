// SPDX-License-Identifier: GPL-2.0-or-later
/* Warnings for a profile that has missed part of what it was to cover. */
#pragma once

#include "libcollect/recorder/recorder.h"
#include "libmachine/command_cgroup.h"

/** For events on tasks, which miss the first period of each. */
void warn_of_short_tasks(const struct op_recorder_status *status, const struct op_notices *notices);

/** For events on @cgroup, once the command has been waited for. */
void warn_of_escapes(const struct op_command_cgroup *cgroup, const struct op_notices *notices);
