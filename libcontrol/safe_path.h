// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Opening a session directory so that no other user chooses where a recorder writes. The users who
 * are trusted are root, this process's own, and the one who ran sudo.
 */
#pragma once

#include "libutil/error.h"

enum op_path_rule {
	/* When run as root, follow no symbolic link that an untrusted user owns. */
	OP_PATH_OWN_LINKS,
	/*
	 * Whoever runs this, follow no untrusted user's link. Also refuse the path if such a user
	 * can replace a directory on it, or if others than its owner can write in the final
	 * directory. That directory may belong to anyone who could not have put it there.
	 */
	OP_PATH_UNSWAPPABLE,
};

/**
 * Open the directory @path, creating any missing parts. Returns a descriptor, or a negative errno.
 */
int op_open_safe_directory(const char *path, enum op_path_rule rule, struct op_error *err);

/** Return the id in the environment @variable, SUDO_UID or SUDO_GID, or (id_t)-1 without sudo. */
unsigned int op_sudo_id(const char *variable);
