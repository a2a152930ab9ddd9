// SPDX-License-Identifier: GPL-2.0-or-later
/* Getting hold of the very file that a process mapped, whatever its path leads to by now. */
#pragma once

#include <sys/stat.h>

#include "libcollect/source.h"
#include "libutil/clock.h"

/** The most by which a file's time stamp can precede the write: FAT rounds to two seconds. */
#define OP_LONGEST_STAMP_LAG (2 * OP_NS_PER_SECOND)

/** Open the file behind the map in @change, and fill *@status. Returns -1 if it is gone. */
int op_mapped_file_open(const struct op_change *change, struct stat *status);

/** Does @path, as a mapping reports it, stand for anonymous memory rather than a real file? */
bool op_mapped_path_is_anonymous(const char *path);

/**
 * Did the kernel append " (deleted)" to the path in @change? False if the file is really so named.
 */
bool op_mapped_path_is_marked_deleted(const struct op_change *change);

/** Is the file at @fd, whose status is *@status, the inode that @map reports? */
bool op_is_mapped_inode(int fd, const struct stat *status, const struct op_map *map);

/** Could @stamp, a time on a file, be from after the map in @change was made? */
bool op_may_postdate_mapping(struct timespec stamp, const struct op_change *change);
