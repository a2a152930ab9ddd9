// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The lock that gives a session a single writer: flock() on SESSION_DIR/samples/.lock.NAME. Anyone
 * who can open a file can lock it, so the lock is a separate file that readers cannot open. A crash
 * releases the lock.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "libformat/limits.h"

/** A zeroed lock is not held. */
struct op_writer_lock {
	bool held;
	int samples, file;
	char name[OP_LIMIT_SESSION_NAME + sizeof(".lock.")];
	/* The holder may keep the reserve of space.h in this file, which goes with the lock. */
	char reserve_name[OP_LIMIT_SESSION_NAME + sizeof(".reserve.")];
};

/**
 * Lock the session @name in the directory @samples, whose descriptor is duplicated. A new lock file
 * is given to @owner unless that is (uid_t)-1. On failure, returns -1 with errno set: EWOULDBLOCK
 * if the session has a writer.
 */
int op_writer_lock_take(int samples, const char *name, uid_t owner, struct op_writer_lock *ret);
void op_writer_lock_release(struct op_writer_lock *lock);
