// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tells local file systems from remote ones, by their type. A remote one, such as NFS or FUSE,
 * depends on a server that may never answer. So may any type that is not known to be local.
 */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "libutil/array.h"

enum { OP_MOUNT_TABLES = 16 };

/** What one /proc/PID/mountinfo lists. */
struct op_mount_table {
	uint64_t first_mount; /* the id on its first line, which no other namespace has */
	/* Open while the table is all local, since poll() on it reports any new mount. */
	FILE *file;
	OP_ARRAY(uint64_t) local_devices;
	bool is_known;
};

/** A cache of mount tables. A zeroed one is empty. */
struct op_mounts {
	struct op_mount_table ours, others[OP_MOUNT_TABLES];
	size_t next_other;
	/* The task that was last found to have our table, and how long that is taken to hold. */
	struct {
		uint32_t tid;
		int64_t until;
	} shares_ours;
	bool had_remote; /* one of our tables that has been forgotten was not all local */
};

void op_mounts_deinit(struct op_mounts *mounts);
/**
 * Forget other processes' tables, since an open one keeps its namespace's mounts alive. Forget ours
 * too if it is closed, since nothing then reports its changes.
 */
void op_mounts_trim(struct op_mounts *mounts);

/**
 * Are all of our mounts local, and all of the task @tid's? A task that is gone, like task 0, has
 * none. Once we have had a remote mount the answer stays no, because processes can remain stuck on
 * a mount that `umount -l` has taken out of the table. No mount is touched.
 */
bool op_mounts_are_local(struct op_mounts *mounts, uint32_t tid);

/** Do we, or does the task @tid, have @device mounted with a local type? */
bool op_mounts_have_local_device(struct op_mounts *mounts, uint32_t tid, uint64_t device);

/**
 * Is @fd on a local file system? This asks the file system, so only a helper may call it. An
 * overlay counts as remote here, since its layers may be.
 */
bool op_is_on_local_file_system(int fd);
