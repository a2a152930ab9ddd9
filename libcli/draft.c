// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcli/draft.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "libutil/cleanup.h"
#include "libutil/clock.h"
#include "libutil/text.h"

static int open_directory_of(const char *path)
{
	char directory[PATH_MAX];

	snprintf(directory, sizeof(directory), "%.*s.", (int)(op_base_name(path) - path), path);

	/* fsync() needs a readable descriptor, but a write-only directory allows only O_PATH. */
	int dir = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return dir >= 0 ? dir : open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int op_draft_create(struct op_draft *draft, const char *path)
{
	*draft = OP_NO_DRAFT;
	draft->path = realpath(path, NULL) ?: strdup(path);
	if (!draft->path)
		return -1;
	snprintf(draft->name, sizeof(draft->name), ".opsample.%ld.%lld", (long)getpid(),
		 (long long)op_now(CLOCK_REALTIME));
	draft->dir = open_directory_of(draft->path);
	if (draft->dir < 0)
		return -1;

	/* O_TMPFILE is preferred, because such a file vanishes even after SIGKILL. */
	int fd = access("/proc/self/fd", F_OK) == 0 ?
			 openat(draft->dir, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) :
			 -1;

	if (fd >= 0)
		return fd;
	fd = openat(draft->dir, draft->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	draft->has_name = fd >= 0;
	return fd;
}

int op_draft_publish(struct op_draft *draft, int fd)
{
	char link[32];

	/* linkat() cannot replace a file, so an O_TMPFILE file first gets the temporary name. */
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (!draft->has_name &&
	    linkat(AT_FDCWD, link, draft->dir, draft->name, AT_SYMLINK_FOLLOW) < 0)
		return -1;
	draft->has_name = true;
	if (renameat(draft->dir, draft->name, draft->dir, op_base_name(draft->path)) < 0)
		return -1;
	draft->has_name = false;
	/* Some file systems cannot sync a directory, and the file is whole either way. */
	fsync(draft->dir);
	return 0;
}

void op_draft_deinit(struct op_draft *draft)
{
	if (draft->has_name)
		unlinkat(draft->dir, draft->name, 0);
	op_close_at(&draft->dir);
	free(draft->path);
	*draft = OP_NO_DRAFT;
}
