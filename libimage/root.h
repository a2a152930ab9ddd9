// SPDX-License-Identifier: GPL-2.0-or-later
/* Opening files in another machine's or a container's file system. */
#pragma once

#include <limits.h>

/**
 * Open the regular file @path as if @root were "/": neither links nor ".." lead out of it. An
 * empty @root is this machine. @host_path gets the file's path here. Returns -1 with errno set.
 */
int op_open_in_root(const char *root, const char *path, char host_path[PATH_MAX]);
