// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps a mapped file's symbols within reach, by opening its debug file or copying it to memory
 * before either can be deleted or overwritten.
 */
#pragma once

#include <sys/stat.h>

#include "libimage/binary.h"

/**
 * Open @binary's separate debug file, under our root directory or else under that of the task
 * @tid, which may be 0; -1 if there is none. It is opened early because a container's debug files
 * vanish with the container, and a rebuild replaces them.
 */
int op_open_debug_file(const struct op_binary *binary, uint32_t tid);

/** Was the file written so recently that it may well be again, like a program under development? */
bool op_file_is_recent(const struct stat *status);

/** A descriptor of a copy in memory of the first @size bytes at @fd; or -1. */
int op_copy_to_memory(int fd, size_t size);
