// SPDX-License-Identifier: GPL-2.0-or-later
/* What a recorder in the foreground samples: the options and scopes of operf and optop. */
#pragma once

#include "libcollect/recorder/recorder.h"
#include "libmachine/command_cgroup.h"
#include "libmachine/proc.h"

enum { OP_FOREGROUND_FREQUENCY = 1999, OP_FOREGROUND_STACK_DEPTH = 255 };

/** The value of the option @name, which is @least seconds or more, in nanoseconds. */
int op_option_seconds(const char *name, const char *value, double least, struct op_error *err,
		      int64_t *ret);

/** Append the ids in @list, the value of --pid, to @pids. */
int op_option_pids(const char *list, struct op_error *err, op_ids *pids);

/** Have @options sample @pids, which is not empty and must outlive the recorder. */
void op_scope_set_processes(struct op_recorder_options *options, const op_ids *pids);

/** The cgroup that a command is recorded through. A zeroed one is none. */
struct op_command_scope {
	struct op_command_cgroup cgroup; /* release it with op_command_cgroup_leave() */
	const char *path; /* the one-item list of cgroups that the options point to */
};

/**
 * As op_recorder_create(). A command is recorded through a cgroup of its own if that is permitted,
 * and otherwise through its tasks. @scope must outlive the recorder.
 */
int op_scope_create_recorder(struct op_command_scope *scope, struct op_recorder_options *options,
			     struct op_error *err, struct op_recorder **ret);
