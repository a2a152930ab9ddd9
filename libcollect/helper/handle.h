// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A handle is how the recorder holds a remote file: an O_PATH descriptor. It keeps the inode as an
 * open file does, but the server is not told when it is closed. Only a helper may do anything else
 * with a handle, since even fstat() can ask the server.
 */
#pragma once

#include <stdbool.h>

bool op_is_handle(int fd);

/** A new handle of the open file @fd; or -1. */
int op_handle_of(int fd);

/** In a helper: a new descriptor from which to read @fd, which may be a handle; or -1. */
int op_handle_open(int fd);

/**
 * In a helper: make the open file @fd safe for the recorder to hold. A local file stays as it is,
 * and a remote one is closed and replaced by its handle. @fd may be -1.
 */
int op_make_safe_to_hold(int fd);
