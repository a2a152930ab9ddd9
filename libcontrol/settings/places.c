// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcontrol/settings/places.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool add_place(struct op_daemonrc_places *places, const char *top, const char *folder)
{
	const bool fits = snprintf(places->paths[places->count], PATH_MAX, "%s/%s/daemonrc", top,
				   folder) < PATH_MAX;

	places->count += fits;
	return fits;
}

/* Services often lack $HOME. Returns false if the user has no home directory. */
static bool add_home(struct op_daemonrc_places *places)
{
	const char *home = getenv("HOME");
	struct passwd account;
	struct passwd *found = NULL;
	char strings[4096];

	if (!home || !*home) {
		getpwuid_r(geteuid(), &account, strings, sizeof(strings), &found);
		home = found ? found->pw_dir : NULL;
	}
	return home && add_place(places, home, ".oprofile");
}

/* Is @file on a read-only file system, or would it be if it were created? */
static bool is_read_only(const char *file)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s", file);
	while (faccessat(AT_FDCWD, *path ? path : "/", W_OK, 0) < 0) {
		char *slash = strrchr(path, '/');

		if (errno != ENOENT || !slash)
			return errno == EROFS;
		*slash = '\0';
	}
	return false;
}

void op_daemonrc_locate(struct op_daemonrc_places *ret)
{
	ret->count = 0;
	add_place(ret, "/etc", "oprofile");
	ret->last_is_own = add_home(ret);
	if (geteuid() == 0 && (!ret->last_is_own || is_read_only(ret->paths[ret->count - 1])))
		ret->last_is_own = add_place(ret, "/run", "oprofile");
}
