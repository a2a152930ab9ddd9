// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads an open file again, after checking that it still holds the image that ran. Nothing here
 * touches a remote file: remote_file.h has the same services for those.
 */
#pragma once

#include "libcollect/maps/files.h"

/** A larger file takes too long to hash between two readings of the rings. */
enum { OP_LARGE_FILE_BYTES = 4 << 20 };

static inline bool op_is_same_time(struct timespec a, struct timespec b)
{
	return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/** Do @a and @b, which are of one file, have the same size and times? */
bool op_is_same_version(const struct stat *a, const struct stat *b);

/** Is @file local, and does it still have the size and times in *@before? */
bool op_file_is_unchanged(const struct op_file *file, const struct stat *before);

/**
 * Does the local @file still contain the image that was read from it? Holding a file open stops its
 * inode number from being reused, but does not stop anyone from overwriting it.
 */
bool op_file_holds_image(struct op_file *file);

/** Read @file again, or its copy. NULL if it is remote, or if neither holds its image any more. */
struct op_binary *op_file_read(const struct op_file *file);

/** Read @len bytes of the local @file. False if it no longer holds its image. */
bool op_file_read_part(struct op_file *file, void *data, size_t len, uint64_t offset);

/**
 * Append to @list the functions of @file that cover the sorted @keys. Returns false, with nothing
 * added, if the file is damaged or changes while it is read.
 */
bool op_file_name_keys(const struct op_file *file, const uint64_t *keys, size_t count,
		       struct op_name_list *list);
