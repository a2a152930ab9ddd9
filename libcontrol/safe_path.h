// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Opening a session directory so that no other user chooses where a recorder writes. The users who
 * are trusted are root, this process's own, and the one who ran sudo.
 */
#pragma once

#include "libutil/error.h"

enum op_path_rule {
	/* Root follows no link of another user's. */
	OP_PATH_OWN_LINKS,
	/*
	 * Nobody does, and no other user can replace a directory on the way or write in the last.
	 * That one may belong to anyone, unless they could have put it there themselves.
	 */
	OP_PATH_UNSWAPPABLE,
};

/** Open the directory @path, creating what is missing. Returns a descriptor, or a negative errno.
 */
int op_open_safe_directory(const char *path, enum op_path_rule rule, struct op_error *err);

/** What sudo left in the environment @variable, SUDO_UID or SUDO_GID; (id_t)-1 if not under it. */
unsigned int op_sudo_id(const char *variable);
