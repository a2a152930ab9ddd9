// SPDX-License-Identifier: GPL-2.0-or-later
/* Kernel modules as distributions install them: NAME.ko.xz, NAME.ko.zst or NAME.ko.gz. */
#pragma once

#include <stddef.h>

/** The length of @path without the suffix that compression gave a module, if it has one. */
size_t op_uncompressed_name_length(const char *path);

/**
 * Unpack the module at @fd, whose name is @path, into a temporary file with the same modification
 * time. Returns its descriptor, or -1 with errno set. The error is ENOEXEC if the module is
 * damaged, or if this build lacks the library for its format.
 */
int op_unpack_module(int fd, const char *path);
