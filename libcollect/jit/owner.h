// SPDX-License-Identifier: GPL-2.0-or-later
/* A process's identity (pid, user, /tmp, lifetime), which decides which JIT files are its own. */
#pragma once

#include <sys/stat.h>

#include "libcollect/source.h"

struct op_jit_owner {
	uint32_t pid, tid;
	uint32_t inner_pid; /* its pid in its own pid namespace */
	uint64_t start_ticks; /* its start time from /proc; 0 if it had already ended */
	uid_t first_uid, uid;
	/* The process's /tmp, or -1 if it shares ours: an open descriptor would block umount. */
	int tmp;
	bool tmp_is_unknown;
	/*
	 * The process's lifetime, on op_record_clock(). A file that was last written outside it
	 * belongs to another process with the same pid.
	 */
	int64_t since, until;
};

/** @born is when the process forked or called exec, or 0 to read that from /proc. */
void op_jit_owner_init(struct op_jit_owner *owner, uint32_t pid, uint32_t tid, uint64_t born);
void op_jit_owner_deinit(struct op_jit_owner *owner);

bool op_jit_owner_is_alive(const struct op_jit_owner *owner);
/** Read the process's user and root directory again, since it may have changed them. */
void op_jit_owner_refresh(struct op_jit_owner *owner);

/** Open the process's perf map, or the file mapped as @map. Returns -1 if absent or untrusted. */
int op_jit_owner_open_map(const struct op_jit_owner *owner);
int op_jit_owner_open_mapped(const struct op_jit_owner *owner, const struct op_map *map);

/** Was the file last written before (-1), during (0) or after (1) the process's life? */
int op_jit_owner_compare_mtime(const struct op_jit_owner *owner, const struct stat *status);
