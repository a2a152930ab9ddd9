// SPDX-License-Identifier: GPL-2.0-or-later
/* Where settings are stored: the system's daemonrc, the user's, and one for a read-only root. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

enum { OP_DAEMONRC_MAX = 64 * 1024, OP_MAX_DAEMONRC_PLACES = 3 };

struct op_daemonrc_places {
	/* Each overrides those before it. The files need not exist. */
	char paths[OP_MAX_DAEMONRC_PLACES][PATH_MAX];
	size_t count;
	bool last_is_own; /* this user's changes go in the last file; else there is no place */
};

void op_daemonrc_locate(struct op_daemonrc_places *ret);
