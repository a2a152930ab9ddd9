// SPDX-License-Identifier: GPL-2.0-or-later
/* Reading and writing whole files. */
#pragma once

#include <sys/stat.h>

#include "libutil/buffer.h"
#include "libutil/error.h"

/*
 * These three return -1 with errno set, as system calls do. op_open_regular() opens for reading
 * without ever blocking on a FIFO or waking a device: anything but a regular file is EINVAL.
 * @flags may hold O_NOFOLLOW. op_read_at() fails with ENODATA when the file ends early.
 */
int op_open_regular(int dir, const char *path, int flags);
int op_read_at(int fd, void *data, size_t len, uint64_t offset);
int op_write_all(int fd, const void *data, size_t len);

/** Copy @len bytes at @offset in @from to @to_offset in @to. Returns -1 with errno set. */
int op_copy_range(int from, uint64_t offset, int to, uint64_t to_offset, uint64_t len);

/** Is @name in @dir still the file that is open as @fd? @flags are those of fstatat(). */
bool op_is_same_file(int fd, int dir, const char *name, int flags);
/** Do both paths exist, and lead to one file or directory? */
bool op_is_same_path(const char *path, const char *other_path);
bool op_is_same_inode(const struct stat *a, const struct stat *b);

/**
 * Open an unnamed temporary file in $TMPDIR or /tmp, or failing that in memory. Returns -1 with
 * errno set on failure.
 */
int op_open_scratch(void);

/** Append the rest of @fd to @content. More than @limit bytes is EFBIG. @name is for messages. */
int op_read_fd(int fd, const char *name, size_t limit, struct op_error *err,
	       struct op_buffer *content);

/**
 * Like op_read_fd(), for the regular file @path. Files in /proc and /sys count as regular. @dir may
 * be AT_FDCWD.
 */
int op_read_file(int dir, const char *path, size_t limit, struct op_error *err,
		 struct op_buffer *content);

/** The first line of a small file, such as a sysctl, without its newline. False if unreadable. */
bool op_read_first_line(const char *path, char *line, size_t size);

/** Create a directory and its missing parents. */
int op_make_directories(const char *path, mode_t mode, struct op_error *err);

/** Durably replace @name in @dir. Readers see the old content or the new, never a part. */
int op_replace_file(int dir, const char *name, const void *data, size_t len, mode_t mode,
		    struct op_error *err);
