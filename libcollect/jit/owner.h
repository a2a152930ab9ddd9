// SPDX-License-Identifier: GPL-2.0-or-later
/* Who a process is, as far as that decides which files of names are its own. */
#pragma once

#include <sys/stat.h>

#include "libcollect/source.h"

struct op_jit_owner {
	uint32_t pid, tid;
	uint32_t inner_pid; /* as it knows itself */
	uint64_t start_ticks; /* from /proc; 0 if it had gone before that was read */
	uid_t first_uid, uid;
	int tmp; /* its /tmp, or -1 if that is ours: holding it would block umount for nothing */
	bool tmp_is_unknown;
	/* On op_record_clock(). A file that was last written outside these is another process's. */
	int64_t since, until;
};

/** @born is when it forked or execed, or 0 to ask /proc. */
void op_jit_owner_init(struct op_jit_owner *owner, uint32_t pid, uint32_t tid, uint64_t born);
void op_jit_owner_deinit(struct op_jit_owner *owner);

bool op_jit_owner_is_alive(const struct op_jit_owner *owner);
/** Follow a change of user or of root. */
void op_jit_owner_refresh(struct op_jit_owner *owner);

/** Open its perf map, or the file that it has mapped as @map. -1 unless that can be trusted. */
int op_jit_owner_open_map(const struct op_jit_owner *owner);
int op_jit_owner_open_mapped(const struct op_jit_owner *owner, const struct op_map *map);

/** Was the file last written before (-1), during (0) or after (1) the process's life? */
int op_jit_owner_date(const struct op_jit_owner *owner, const struct stat *status);
