// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding the separate debug file that belongs to a binary. */
#pragma once

#include "libimage/binary.h"

/**
 * Look for debug files in these directories too, which are not under the root: by build-id in
 * DIR/.build-id, and by the .gnu_debuglink name in DIR. They are borrowed. Call it first.
 */
void op_binary_set_debug_directories(struct op_binary *binary, const char *const *directories,
				     size_t count);

/**
 * The path on this machine of the matching separate debug file, or NULL. It is found by build-id
 * in ROOT/usr/lib/debug/.build-id, or by .gnu_debuglink beside the binary, in .debug there, or in
 * the same folder under ROOT/usr/lib/debug. The first search's result is kept until the close.
 */
const char *op_binary_debug_path(struct op_binary *binary, const char *root);

/** Take the file at @fd, which stays the caller's, as the debug file, if it matches. */
void op_binary_offer_debug_file(struct op_binary *binary, int fd);

/**
 * A descriptor of the file with the DWARF: this one, else its debug file; or -1. It stays the
 * binary's, and *@path (on this machine) is set with it.
 */
int op_binary_dwarf_fd(struct op_binary *binary, const char *root, const char **path);

/** The matching separate debug file, or NULL. */
const struct op_elf *op_binary_debug_file(struct op_binary *binary, const char *root);
