// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding the separate debug file that belongs to a binary. */
#pragma once

#include "libimage/binary.h"

/** Directories that the user gave. They are paths on this machine, not under the root. */
struct op_debug_places {
	const char *const *directories; /* ends with NULL */
	/** The path of file number @index with the base name @name, at any depth; or NULL. */
	const char *(*file_named)(struct op_debug_places *places, const char *name, size_t index);
};

/**
 * Look for debug files in @places too, by build-id and by the .gnu_debuglink name. @places is
 * borrowed. Call this before anything that searches for the debug file.
 */
void op_binary_set_debug_places(struct op_binary *binary, struct op_debug_places *places);

/**
 * The path on this machine of the matching separate debug file, or NULL. It is found by build-id
 * in ROOT/usr/lib/debug/.build-id, or by .gnu_debuglink beside the binary, in .debug there, or in
 * the same folder under ROOT/usr/lib/debug. The first search's result is kept until the close.
 */
const char *op_binary_debug_path(struct op_binary *binary, const char *root);

/**
 * Use the file at @fd as the debug file, if it matches @binary and no search has been made yet. @fd
 * stays the caller's.
 */
void op_binary_offer_debug_file(struct op_binary *binary, int fd);

/** Follow no path to a debug file. One that was offered and accepted is still used. */
void op_binary_skip_debug_search(struct op_binary *binary);

/**
 * A descriptor of the file that holds the DWARF: the binary itself, or else its debug file; -1 if
 * neither does. The binary keeps owning the descriptor. *@path gets the file's path on this
 * machine.
 */
int op_binary_dwarf_fd(struct op_binary *binary, const char *root, const char **path);

/** The debug file that op_binary_debug_path() names, open for reading; or NULL. */
const struct op_elf *op_binary_debug_file(struct op_binary *binary, const char *root);

/**
 * Download the debug file with the build-id @id, from the debuginfod servers of the finder that
 * found @binary. Returns a descriptor or -1. The caller checks the file's identity.
 */
int op_binary_fetch_debug_file(const struct op_binary *binary, const struct op_id *id);
