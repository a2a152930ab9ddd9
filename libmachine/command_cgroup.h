// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A cgroup for one command. Events on a task start a fresh period in each new process, and so miss
 * those that are shorter than that. Events on a cgroup carry the period on from one to the next.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/** Zeroed, there is none. */
struct op_command_cgroup {
	char directory[PATH_MAX];
};

/** Move @pid to a new cgroup below its own, whose limits still hold. False if that is not allowed.
 */
bool op_command_cgroup_enter(struct op_command_cgroup *cgroup, pid_t pid);

/** Move what still runs there back, and remove it. */
void op_command_cgroup_leave(struct op_command_cgroup *cgroup);

/** The CPU time that was used inside it. False if the kernel does not say. */
bool op_command_cgroup_cpu_time(const struct op_command_cgroup *cgroup, uint64_t *nanoseconds);
