// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs one command in a cgroup of its own. An event on a task starts a fresh sampling period in
 * each new process, and so misses processes that are shorter than a period. An event on a cgroup
 * carries its period over from one process to the next.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/** A zeroed struct means that no cgroup was made. */
struct op_command_cgroup {
	char directory[PATH_MAX];
};

/**
 * Move @pid to a new cgroup below its current one, whose limits therefore still apply. Returns
 * false if that is not permitted.
 */
bool op_command_cgroup_enter(struct op_command_cgroup *cgroup, pid_t pid);

/** Move any remaining processes back to the parent cgroup, and remove the new one. */
void op_command_cgroup_leave(struct op_command_cgroup *cgroup);

/** Get the CPU time that was used in the cgroup. Returns false if the kernel does not report it. */
bool op_command_cgroup_cpu_time(const struct op_command_cgroup *cgroup, uint64_t *nanoseconds);
