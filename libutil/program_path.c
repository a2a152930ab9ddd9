// SPDX-License-Identifier: GPL-2.0-or-later
#include "libutil/program_path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int op_why_not_runnable(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0 || faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) < 0)
		return errno;
	return S_ISREG(status.st_mode) ? 0 : S_ISDIR(status.st_mode) ? EISDIR : EACCES;
}

static int search_path(const char *name, char path[PATH_MAX])
{
	const char *directory = getenv("PATH");
	int cause = ENOENT;

	for (directory = directory ? directory : "/usr/local/bin:/usr/bin:/bin"; *name;
	     directory++) {
		int len = (int)strcspn(directory, ":");

		if (snprintf(path, PATH_MAX, "%.*s/%s", len ? len : 1, len ? directory : ".",
			     name) < PATH_MAX) {
			int found = op_why_not_runnable(path);

			if (!found)
				return 0;
			if (found == EACCES && access(path, F_OK) == 0)
				cause = found;
		}
		directory += len;
		if (!*directory)
			break;
	}
	return cause;
}

int op_find_program(const char *name, char path[PATH_MAX])
{
	if (!strchr(name, '/'))
		return search_path(name, path);
	snprintf(path, PATH_MAX, "%s", name);
	return op_why_not_runnable(name);
}
