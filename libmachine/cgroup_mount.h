// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the cgroup hierarchy that a controller uses: a v1 mount with that controller, else v2. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "libutil/error.h"

/** A cgroup's name is its path as /proc/PID/cgroup shows it, such as "/system.slice". */
struct op_cgroup_mount {
	char point[PATH_MAX];
	char root[PATH_MAX]; /* the name of the cgroup that is mounted there; "" for the top one */
	const char *controller;
	bool v1;
};

#define OP_MOUNTINFO "/proc/self/mountinfo"

/** @controller must outlive *@ret. */
int op_cgroup_mount_find_controller(const char *mountinfo, const char *controller,
				    struct op_error *err, struct op_cgroup_mount *ret);
/** Find the hierarchy of perf_event. */
int op_cgroup_mount_find(const char *mountinfo, struct op_error *err, struct op_cgroup_mount *ret);

/**
 * Find the directory of the cgroup @path, which may be a cgroup's name, a path relative to the
 * mount point, or the directory itself.
 */
bool op_cgroup_directory(const struct op_cgroup_mount *mount, const char *path, char ret[PATH_MAX]);

/** The name of the cgroup that the file @membership, a /proc/PID/cgroup, gives for @mount. */
bool op_cgroup_read_membership(const struct op_cgroup_mount *mount, const char *membership,
			       char ret[PATH_MAX]);

/** The name of the cgroup that a thread is in now. False if the thread is gone. */
bool op_cgroup_of_thread(const struct op_cgroup_mount *mount, uint32_t pid, uint32_t tid,
			 char ret[PATH_MAX]);

/** Return the rest of @path after @parent, or NULL unless @path is @parent or lies below it. */
const char *op_path_below(const char *path, const char *parent);
