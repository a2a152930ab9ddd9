// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/maps/name_sources.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "libimage/debug_file.h"
#include "libimage/elf/elf_file.h"
#include "libutil/clock.h"
#include "libutil/file.h"
#include "libutil/text.h"

/*
 * A file is recent for this long after its mtime, or after its ctime. The ctime gets less time
 * because installing a package sets only that, and installed files are seldom overwritten.
 */
enum { WRITTEN_SECONDS = 3600, COPIED_SECONDS = 120 };

static int debug_file_under(const struct op_binary *binary, const char *root, const char *path)
{
	OP_AUTO(op_binary_close_at) struct op_binary *reopened = NULL;
	const struct op_elf *elf = op_binary_elf(binary);
	const int result =
		elf->start ?
			op_binary_open_part(elf->fd, elf->start, elf->size, path, NULL, &reopened) :
			op_binary_open_known(elf->fd, path, &op_binary_image(binary)->id, NULL,
					     &reopened);

	if (result < 0 || !op_binary_debug_path(reopened, root))
		return -1;
	return fcntl(op_binary_fd(reopened, true), F_DUPFD_CLOEXEC, 0);
}

/*
 * @path as the process with the root directory @root sees it; NULL if @root cannot be read. A
 * mapping record already has that form, but a path from /proc starts with the root's own path.
 */
static const char *path_within(const char *root, const char *path)
{
	char prefix[PATH_MAX] = "";

	if (readlink(root, prefix, sizeof(prefix) - 1) <= 0)
		return NULL;
	const char *rest = op_skip_prefix(path, prefix);

	return rest && *rest == '/' ? rest : path;
}

/* Does every path lead to the same file under the task's @root as it does for us? */
static bool sees_our_files(uint32_t tid, const char *root)
{
	char mounts[32];

	snprintf(mounts, sizeof(mounts), "/proc/%" PRIu32 "/ns/mnt", tid);
	return op_is_same_path(root, "/") && op_is_same_path(mounts, "/proc/self/ns/mnt");
}

int op_open_debug_file(const struct op_binary *binary, uint32_t tid)
{
	const char *path = op_binary_image(binary)->name;
	char root[32];

	snprintf(root, sizeof(root), "/proc/%" PRIu32 "/root", tid);
	const char *inner = tid ? path_within(root, path) : NULL;
	int fd = debug_file_under(binary, "", path);

	return fd < 0 && inner && !sees_our_files(tid, root) ?
		       debug_file_under(binary, root, inner) :
		       fd;
}

static bool is_within(struct timespec stamp, int64_t seconds)
{
	int64_t age = op_now(CLOCK_REALTIME) / OP_NS_PER_SECOND - stamp.tv_sec;

	return age >= 0 && age < seconds;
}

bool op_file_is_recent(const struct stat *status)
{
	return is_within(status->st_mtim, WRITTEN_SECONDS) ||
	       is_within(status->st_ctim, COPIED_SECONDS);
}

int op_copy_to_memory(int fd, size_t size)
{
	OP_AUTO_CLOSE int copy = memfd_create("opsample-names", MFD_CLOEXEC);
	off_t from = 0;

	if (copy < 0 || sendfile(copy, fd, &from, size) != (ssize_t)size)
		return -1;
	return op_take_fd(&copy);
}
