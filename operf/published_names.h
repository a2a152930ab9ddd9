// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the runtimes that were told to publish their own names, in a perf map or a jitdump. Whoever
 * gives such a flag expects those names in the report, so --runtimes=auto does not read the
 * runtime. Each result has a bit for each op_runtime_id.
 */
#pragma once

#include <stdbool.h>

#include "libmachine/proc.h"

/**
 * The runtimes that the NULL-terminated @command, or our environment, tells to publish. A map that
 * is written at exit counts only if the recording @sees_exit.
 */
unsigned int publishers_in_command(const char *const *command, bool sees_exit);

/** The runtimes of the running processes @pids that were started with such a flag. */
unsigned int publishers_in_processes(const op_ids *pids);
