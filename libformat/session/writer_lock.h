// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One writer to a session: whoever holds SESSION_DIR/samples/.lock.NAME. Anyone who can open a
 * file can lock it, so this is a file of its own that readers cannot open. A crash releases it.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "libformat/limits.h"

/** A zeroed one is not held. */
struct op_writer_lock {
	bool held;
	int samples, file;
	char name[OP_LIMIT_SESSION_NAME + sizeof(".lock.")];
};

/**
 * Lock the session @name in the directory @samples, which is duplicated. The file goes to @owner
 * unless that is (uid_t)-1. Returns -1 with errno set: EWOULDBLOCK if there is a writer.
 */
int op_writer_lock_take(int samples, const char *name, uid_t owner, struct op_writer_lock *ret);
void op_writer_lock_release(struct op_writer_lock *lock);
