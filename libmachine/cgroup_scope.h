// SPDX-License-Identifier: GPL-2.0-or-later
/* The cgroups that a recording is limited to, held open. Each takes in those below it. */
#pragma once

#include <sys/types.h>

#include "libutil/array.h"
#include "libutil/error.h"

struct op_open_cgroup {
	char *directory;
	int fd; /* -1 while it does not exist */
	ino_t inode;
};

/** A zeroed one is empty. No cgroup in it lies below another, so no task is in two. */
struct op_cgroup_scope {
	OP_ARRAY(struct op_open_cgroup) cgroups;
};

/** @paths are as for op_cgroup_directory(). Release @scope whether or not this fails. */
int op_cgroup_scope_open(struct op_cgroup_scope *scope, const char *const *paths, size_t count,
			 struct op_error *err);
void op_cgroup_scope_deinit(struct op_cgroup_scope *scope);

/** Follow cgroups that were removed or made anew, as when a service restarts. True if any was. */
bool op_cgroup_scope_refresh(struct op_cgroup_scope *scope);
