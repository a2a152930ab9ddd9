// SPDX-License-Identifier: GPL-2.0-or-later
/* Holds open the cgroups that a recording is limited to. Each includes its descendants. */
#pragma once

#include <sys/types.h>

#include "libutil/array.h"
#include "libutil/error.h"

struct op_open_cgroup {
	char *directory;
	int fd; /* -1 while the cgroup does not exist */
	ino_t inode;
};

/** A zeroed scope is empty. No listed cgroup lies below another, so no task is sampled twice. */
struct op_cgroup_scope {
	OP_ARRAY(struct op_open_cgroup) cgroups;
};

/** @paths are as for op_cgroup_directory(). Release @scope whether or not this fails. */
int op_cgroup_scope_open(struct op_cgroup_scope *scope, const char *const *paths, size_t count,
			 struct op_error *err);
void op_cgroup_scope_deinit(struct op_cgroup_scope *scope);

/**
 * Reopen cgroups that were removed or recreated, as when a service restarts. Returns true if any
 * changed.
 */
bool op_cgroup_scope_refresh(struct op_cgroup_scope *scope);
