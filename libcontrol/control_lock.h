// SPDX-License-Identifier: GPL-2.0-or-later
/* The lock SESSION_DIR/lock, which allows one recorder in a directory. A crash releases it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "libcontrol/safe_path.h"

struct op_session_lock {
	int directory, file;
	uid_t owner; /* of the directory */
};

#define OP_NO_SESSION_LOCK ((struct op_session_lock){ .directory = -1, .file = -1 })

/** Create @session_dir if need be, and take its lock without waiting. EBUSY if it is held. */
int op_session_lock(const char *session_dir, enum op_path_rule rule, struct op_error *err,
		    struct op_session_lock *ret);
/** Release @lock and set it to OP_NO_SESSION_LOCK. It is safe to call this again. */
void op_session_unlock(struct op_session_lock *lock);

/**
 * Open or create @name in @directory to write it in place. A link, hard or symbolic, could lead
 * to somebody else's file and is refused. Returns -1 with errno set, as open() does.
 */
int op_open_unshared(int directory, const char *name, int flags, mode_t mode);

/**
 * As root, give @file to the session directory's @owner, who can then record there too. A file that
 * holds anything is left alone: the owner could have moved it there to read it.
 */
bool op_give_if_empty(int file, uid_t owner);
