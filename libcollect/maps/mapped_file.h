// SPDX-License-Identifier: GPL-2.0-or-later
/* Getting hold of the very file that a process mapped, whatever its path leads to by now. */
#pragma once

#include <sys/stat.h>

#include "libcollect/helper/helpers.h"
#include "libutil/clock.h"

/** The most by which a file's time stamp can precede the write: FAT rounds to two seconds. */
#define OP_LONGEST_STAMP_LAG (2 * OP_NS_PER_SECOND)

/**
 * Open the file behind the map in @change, and fill *@status. Returns -1 if it is gone. It may
 * block for good where op_mapping_needs_helper() says so.
 */
int op_mapped_file_open(const struct op_change *change, struct stat *status);

/** The answer to a question about a mapped file, and the file's status if the question needs it. */
struct op_inspected {
	bool is_so;
	struct stat status;
};

typedef void op_mapping_inspector(const struct op_change *change, struct op_inspected *ret);

/** Call @inspect, in a helper if need be. False, with *@ret zeroed, if no answer came in time. */
bool op_mapping_inspect(struct op_helpers *helpers, const struct op_change *change,
			op_mapping_inspector *inspect, struct op_inspected *ret);

/** Does @path, as a mapping reports it, stand for anonymous memory rather than a real file? */
bool op_mapped_path_is_anonymous(const char *path);

/**
 * Did the kernel append " (deleted)" to the path in @change? False if the file is really so named.
 */
bool op_mapped_path_is_marked_deleted(struct op_helpers *helpers, const struct op_change *change);

/** Is the file at @fd, whose status is *@status, the inode that @map reports? */
bool op_is_mapped_inode(int fd, const struct stat *status, const struct op_map *map);

/** Could @stamp, a time on a file, be from after the map in @change was made? */
bool op_may_postdate_mapping(struct timespec stamp, const struct op_change *change);
