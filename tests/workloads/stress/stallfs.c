// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * stallfs SOURCE MOUNTPOINT FLAG
 *
 * A read-only view of the directory SOURCE that answers nothing while the file FLAG exists, as when
 * an NFS server dies. Mount it in a mount namespace of your own. It stays in the foreground, and
 * killing it fails every request that waits.
 */
#define FUSE_USE_VERSION 31
#include "tests/workloads/burn.h"

#include <errno.h>
#include <fcntl.h>
#include <fuse3/fuse.h>
#include <unistd.h>

static int source;
static const char *flag;

static void stall(void)
{
	while (access(flag, F_OK) == 0)
		usleep(10000);
}

static int on_getattr(const char *path, struct stat *status, struct fuse_file_info *file)
{
	(void)file;
	stall();
	return fstatat(source, path[1] ? path + 1 : ".", status, 0) < 0 ? -errno : 0;
}

static int on_open(const char *path, struct fuse_file_info *file)
{
	stall();

	const int fd = openat(source, path + 1, O_RDONLY);
	if (fd < 0)
		return -errno;
	file->fh = (uint64_t)fd;
	/* A program that is running already keeps its pages, and so runs on during a stall. */
	file->keep_cache = 1;
	return 0;
}

static int on_read(const char *path, char *bytes, size_t size, off_t offset,
		   struct fuse_file_info *file)
{
	(void)path;
	stall();

	const ssize_t got = pread((int)file->fh, bytes, size, offset);
	return got < 0 ? -errno : (int)got;
}

static int on_release(const char *path, struct fuse_file_info *file)
{
	(void)path;
	return close((int)file->fh) < 0 ? -errno : 0;
}

int main(int argc, char **argv)
{
	const struct fuse_operations operations = {
		.getattr = on_getattr,
		.open = on_open,
		.read = on_read,
		.release = on_release,
	};

	if (argc != 4) {
		fputs("usage: stallfs SOURCE MOUNTPOINT FLAG\n", stderr);
		return 1;
	}
	source = open(argv[1], O_RDONLY | O_DIRECTORY);
	if (source < 0)
		die(argv[1]);
	flag = argv[3];

	char foreground[] = "-f";
	char *arguments[] = { argv[0], foreground, argv[2], NULL };
	return fuse_main(3, arguments, &operations, NULL);
}
