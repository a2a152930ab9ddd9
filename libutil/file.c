// SPDX-License-Identifier: GPL-2.0-or-later
#include "libutil/file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "libutil/cleanup.h"

static int require_regular(const struct stat *status)
{
	if (S_ISREG(status->st_mode))
		return 0;
	errno = S_ISDIR(status->st_mode) ? EISDIR : S_ISLNK(status->st_mode) ? ELOOP : EINVAL;
	return -1;
}

int op_open_regular(int dir, const char *path, int flags)
{
	/*
	 * Opening a device can have side effects. So check the type through an O_PATH descriptor,
	 * and then reopen that same inode.
	 */
	OP_AUTO_CLOSE int handle = openat(dir, path, O_PATH | O_CLOEXEC | flags);
	const int read_flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
	struct stat status;
	char link[32];

	if (handle < 0 || fstat(handle, &status) < 0 || require_regular(&status) < 0)
		return -1;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);
	OP_AUTO_CLOSE int fd = open(link, read_flags);

	if (fd < 0 && errno == ENOENT) /* /proc is not mounted */
		fd = openat(dir, path, read_flags | flags);
	if (fd < 0 || fstat(fd, &status) < 0 || require_regular(&status) < 0)
		return -1;
	return op_take_fd(&fd);
}

int op_read_at(int fd, void *data, size_t len, uint64_t offset)
{
	for (size_t done = 0; done < len;) {
		ssize_t got = TEMP_FAILURE_RETRY(
			pread(fd, (char *)data + done, len - done, (off_t)(offset + done)));

		if (got == 0)
			errno = ENODATA;
		if (got <= 0)
			return -1;
		done += (size_t)got;
	}
	return 0;
}

int op_write_all(int fd, const void *data, size_t len)
{
	for (size_t done = 0; done < len;) {
		ssize_t put = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, len - done));

		if (put < 0)
			return -1;
		done += (size_t)put;
	}
	return 0;
}

int op_copy_range(int from, uint64_t offset, int to, uint64_t to_offset, uint64_t len)
{
	char piece[32768];

	if (lseek(to, (off_t)to_offset, SEEK_SET) < 0)
		return -1;
	for (uint64_t done = 0; done < len; done += sizeof(piece)) {
		const size_t step = (size_t)OP_MIN(len - done, sizeof(piece));

		if (op_read_at(from, piece, step, offset + done) < 0 ||
		    op_write_all(to, piece, step) < 0)
			return -1;
	}
	return 0;
}

bool op_is_same_inode(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool op_is_same_file(int fd, int dir, const char *name, int flags)
{
	struct stat held, named;

	return fstat(fd, &held) == 0 && fstatat(dir, name, &named, flags) == 0 &&
	       op_is_same_inode(&held, &named);
}

bool op_is_same_path(const char *path, const char *other_path)
{
	struct stat one, other;

	return stat(path, &one) == 0 && stat(other_path, &other) == 0 &&
	       op_is_same_inode(&one, &other);
}

int op_open_scratch(void)
{
	const char *directory = secure_getenv("TMPDIR");
	int fd = open(directory && *directory ? directory : "/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC,
		      0600);

	return fd >= 0 ? fd : memfd_create("opsample", MFD_CLOEXEC);
}

int op_read_fd(int fd, const char *name, size_t limit, struct op_error *err,
	       struct op_buffer *content)
{
	struct stat status;
	bool sized = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
	uint64_t expected = sized ? (uint64_t)status.st_size : 0;

	for (size_t total = 0; total <= limit && expected <= limit;) {
		size_t step = total < expected ? (size_t)expected - total + 1 : total ? 1 : 4096;
		uint8_t *room = op_buffer_reserve(content, step);

		if (!room)
			return op_fail(err, ENOMEM, "out of memory for %s", name);
		ssize_t got =
			TEMP_FAILURE_RETRY(read(fd, room, content->capacity - content->len - 1));

		if (got < 0)
			return op_fail_errno(err, "cannot read %s", name);
		if (got == 0)
			return 0;
		content->len += (size_t)got;
		total += (size_t)got;
	}
	return op_fail(err, EFBIG, "%s is larger than the limit of %zu bytes", name, limit);
}

int op_read_file(int dir, const char *path, size_t limit, struct op_error *err,
		 struct op_buffer *content)
{
	OP_AUTO_CLOSE int fd = op_open_regular(dir, path, 0);

	if (fd < 0 && errno == EINVAL)
		return op_fail(err, EINVAL, "%s is not a regular file", path);
	if (fd < 0)
		return op_fail_errno(err, "cannot open %s", path);
	return op_read_fd(fd, path, limit, err, content);
}

bool op_read_first_line(const char *path, char *line, size_t size)
{
	OP_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	ssize_t got = fd < 0 ? -1 : read(fd, line, size - 1);

	line[got < 0 ? 0 : got] = '\0';
	line[strcspn(line, "\n")] = '\0';
	return got >= 0;
}

int op_make_directories(const char *path, mode_t mode, struct op_error *err)
{
	OP_AUTO_FREE char *prefix = strdup(path);
	struct stat status;

	if (!prefix)
		return op_fail_memory(err);
	for (char *end = prefix; *end;) {
		end = strchrnul(end + 1, '/');
		char separator = *end;

		*end = '\0';
		if (stat(prefix, &status) < 0 && mkdir(prefix, mode) < 0 && errno != EEXIST)
			return op_fail_errno(err, "cannot create the directory %s", prefix);
		*end = separator;
	}
	if (stat(path, &status) < 0)
		return op_fail_errno(err, "cannot create the directory %s", path);
	if (!S_ISDIR(status.st_mode))
		return op_fail(err, ENOTDIR, "%s is not a directory", path);
	return 0;
}

int op_replace_file(int dir, const char *name, const void *data, size_t len, mode_t mode,
		    struct op_error *err)
{
	char draft[NAME_MAX + 1];

	snprintf(draft, sizeof(draft), "%.240s.new", name);
	unlinkat(dir, draft, 0);
	OP_AUTO_CLOSE int fd = openat(dir, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

	if (fd < 0)
		return op_fail_errno(err, "cannot create %s", draft);
	if (op_write_all(fd, data, len) < 0 || fsync(fd) < 0 ||
	    renameat(dir, draft, dir, name) < 0) {
		int result = op_fail_errno(err, "cannot save %s", name);

		unlinkat(dir, draft, 0);
		return result;
	}
	/* A power cut can undo the rename until the directory is synced too. */
	if (fsync(dir) < 0)
		return op_fail_errno(err, "cannot sync the directory of %s", name);
	return 0;
}
