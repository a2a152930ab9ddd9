// SPDX-License-Identifier: GPL-2.0-or-later
/* Opening files in another machine's or a container's file system. */
#pragma once

#include <limits.h>

#include "libformat/records.h"

#define OP_DEBUG_DIRECTORY "/usr/lib/debug"

/** Write DIRECTORY/.build-id/ab/cdef...SUFFIX. False if @id is no build-id or it does not fit. */
bool op_build_id_path(const char *directory, const struct op_id *id, const char *suffix,
		      char ret[PATH_MAX]);

/**
 * Open the regular file @path as if @root were "/": neither links nor ".." lead out of it. An
 * empty @root is this machine. @host_path gets the file's path here. Returns -1 with errno set.
 */
int op_open_in_root(const char *root, const char *path, char host_path[PATH_MAX]);
