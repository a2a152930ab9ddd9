// SPDX-License-Identifier: GPL-2.0-or-later
/* What else a mapped file's names may have to come from, secured while it is still there. */
#pragma once

#include <sys/stat.h>

#include "libcollect/source.h"
#include "libimage/binary.h"

/**
 * A descriptor of @binary's separate debug file, from the root of the process in @change or else
 * from ours; or -1. A container takes its debug files with it, and a rebuild replaces them.
 */
int op_open_debug_file(const struct op_binary *binary, const struct op_change *change);

/** Was it written so lately that it may well be written again, as a program being worked on is? */
bool op_file_is_recent(const struct stat *status);

/** A descriptor of a copy in memory of the first @size bytes at @fd; or -1. */
int op_copy_to_memory(int fd, size_t size);
