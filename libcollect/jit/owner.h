// SPDX-License-Identifier: GPL-2.0-or-later
/* A process's identity (pid, user, /tmp, lifetime), which decides which JIT files are its own. */
#pragma once

#include <sys/stat.h>

#include "libcollect/helper/helpers.h"
#include "libutil/text.h"

struct op_jit_owner {
	uint32_t pid, tid;
	uint32_t inner_pid; /* its pid in its own pid namespace */
	uint64_t start_ticks; /* its start time from /proc; 0 if it had already ended */
	/* The process has yet to answer, so its start time, user and /tmp must be asked again. */
	bool is_unknown;
	bool lacks_birth; /* `since` is only when the process was first seen */
	uid_t first_uid, uid;
	/* The process's /tmp, or -1 if it shares ours: an open descriptor would block umount. */
	int tmp;
	dev_t tmp_device; /* 0 if it shares ours */
	bool tmp_is_unknown;
	struct op_helpers *helpers; /* borrowed; may be NULL */
	/* It stays set when the process has gone, since `tmp` may be on a remote mount. */
	bool needs_helper;
	/*
	 * The process's lifetime, on op_record_clock(). A file that was last written outside it
	 * belongs to another process with the same pid.
	 */
	int64_t since, until;
};

/** @born is when the process forked or called exec, or 0 to read that from /proc. */
void op_jit_owner_init(struct op_jit_owner *owner, struct op_helpers *helpers, uint32_t pid,
		       uint32_t tid, uint64_t born);
void op_jit_owner_deinit(struct op_jit_owner *owner);

/** A process that does not answer counts as alive. */
bool op_jit_owner_is_alive(struct op_jit_owner *owner);
/** Read the process's user and root directory again, since it may have changed them. */
void op_jit_owner_refresh(struct op_jit_owner *owner);

/*
 * These open the process's perf map, or the file mapped as @map, and give a handle if it is remote.
 * They return -1 if it is absent or untrusted, and -ETIMEDOUT if it does not answer.
 */
int op_jit_owner_open_map(struct op_jit_owner *owner);
int op_jit_owner_open_mapped(struct op_jit_owner *owner, const struct op_map *map);

/** The perf map as the subject of a job, whose path is kept in @path. */
struct op_job_subject op_jit_owner_map_subject(const struct op_jit_owner *owner,
					       struct op_short_text *path);

/** Was the file last written before (-1), during (0) or after (1) the process's life? */
int op_jit_owner_compare_mtime(const struct op_jit_owner *owner, const struct stat *status);
