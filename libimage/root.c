// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/root.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "libutil/cleanup.h"
#include "libutil/file.h"

enum { MAX_LINKS = 40 };

bool op_build_id_path(const char *directory, const struct op_id *id, const char *suffix,
		      char ret[PATH_MAX])
{
	const struct op_id build = op_id_of_build(id);
	struct op_id_text hex = op_id_text(&build);

	return build.kind == OP_ID_BUILD_ID && build.len >= 2 &&
	       snprintf(ret, PATH_MAX, "%s/.build-id/%.2s/%s%s", directory, hex.text, hex.text + 2,
			suffix) < PATH_MAX;
}

static int fail(int code)
{
	errno = code;
	return -1;
}

static void drop_last_component(char *path, size_t root_len)
{
	char *slash = strrchr(path + root_len, '/');

	if (slash)
		*slash = '\0';
}

/* @resolved holds the root. Append @path to it, with every symbolic link and ".." resolved. */
static int resolve(const char *path, char resolved[PATH_MAX])
{
	const size_t root_len = strlen(resolved);
	char pending[PATH_MAX], target[PATH_MAX];
	char *rest = pending;
	int links = 0;

	if (snprintf(pending, sizeof(pending), "%s", path) >= PATH_MAX)
		return fail(ENAMETOOLONG);
	for (const char *name; (name = strsep(&rest, "/"));) {
		if (strcmp(name, "..") == 0)
			drop_last_component(resolved, root_len);
		if (!*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
			continue;
		size_t len = strlen(resolved);

		if (snprintf(resolved + len, PATH_MAX - len, "/%s", name) >= (int)(PATH_MAX - len))
			return fail(ENAMETOOLONG);
		ssize_t got = readlink(resolved, target, sizeof(target) - 1);

		if (got < 0 && errno == EINVAL)
			continue;
		if (got < 0)
			return -1;
		if (++links > MAX_LINKS)
			return fail(ELOOP);
		if (snprintf(target + got, (size_t)(PATH_MAX - got), "/%s", rest ? rest : "") >=
		    PATH_MAX - got)
			return fail(ENAMETOOLONG);
		resolved[target[0] == '/' ? root_len : len] = '\0';
		rest = memcpy(pending, target, strlen(target) + 1);
	}
	return 0;
}

/*
 * Open the resolved @path without following any link: the owner of the tree may have put one in
 * since resolve() looked.
 */
static int open_without_links(const char *root, const char *path)
{
	OP_AUTO_CLOSE int dir = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	char copy[PATH_MAX];
	char *rest = memcpy(copy, path, strlen(path) + 1);

	while (dir >= 0) {
		const char *name = strsep(&rest, "/");

		if (!rest)
			return op_open_regular(dir, name, O_NOFOLLOW);
		if (!*name)
			continue;
		OP_AUTO_CLOSE int parent = op_take_fd(&dir);

		dir = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	}
	return -1;
}

int op_open_in_root(const char *root, const char *path, char host_path[PATH_MAX])
{
	if (snprintf(host_path, PATH_MAX, "%s", *root ? root : path) >= PATH_MAX)
		return fail(ENAMETOOLONG);
	if (!*root)
		return op_open_regular(AT_FDCWD, path, 0);
	if (resolve(path, host_path) < 0)
		return -1;
	return open_without_links(root, host_path + strlen(root));
}
