// SPDX-License-Identifier: GPL-2.0-or-later
/* An ELF file: its identity, its segments, and the names of the functions at given keys. */
#pragma once

#include "libformat/records.h"
#include "libutil/arena.h"
#include "libutil/array.h"
#include "libutil/cleanup.h"
#include "libutil/error.h"

#define OP_VDSO_NAME "[vdso]"

/** Use one from one thread at a time. Different ones share nothing. */
struct op_binary;

/**
 * Read the headers of the ELF file at @fd, which stays the caller's and must outlive *@ret.
 * The file is read, never mapped, since its owner may truncate it. @path is copied; it is used
 * in messages and to find debug files. Fails with ENOEXEC if it is not an ELF file.
 */
int op_binary_open_fd(int fd, const char *path, struct op_error *err, struct op_binary **ret);
/** The same for a path; the descriptor then belongs to *@ret. */
int op_binary_open(const char *path, struct op_error *err, struct op_binary **ret);
/** The same for bytes in memory, such as the vdso. They are copied. */
int op_binary_open_memory(const void *data, size_t len, const char *path, struct op_error *err,
			  struct op_binary **ret);
/** The vdso of this process. NULL if it has none, or memory runs out. */
struct op_binary *op_binary_open_own_vdso(void);
void op_binary_close(struct op_binary *binary);
OP_DEFINE_CLEANUP(struct op_binary, op_binary_close)

/**
 * As an OP_IMAGE_FILE named by its path. Valid until the binary is closed.
 *
 * The identity is the GNU build-id, from the program headers or else the sections. Without one it
 * is OP_ID_CONTENT: the op_digest of the file's size (8 bytes, little-endian), then of the file's
 * bytes in each executable PT_LOAD segment, in the order of the program headers. A file with no
 * load segments, such as a module, gives the bytes of its executable sections instead. No more
 * bytes are taken in all than the file holds, nor more than 1 GiB. A program that patchelf has
 * shifted keeps its build-id but not its keys, and is OP_ID_MOVED.
 */
const struct op_image *op_binary_image(const struct op_binary *binary);

/** Is it of @image's build, with the code at the same keys? */
bool op_binary_is_image(const struct op_binary *binary, const struct op_image *image);
/** Make it OP_ID_MOVED, because another file has its build-id and other keys. */
void op_binary_set_apart(struct op_binary *binary);

/** The bytes of one that was opened from memory. */
const void *op_binary_memory(const struct op_binary *binary, size_t *len);

/** Is it a program, static or position-independent ones included, rather than a library? */
bool op_binary_is_program(const struct op_binary *binary);

/** Has it a symbol table of its own, and not just its exports? */
bool op_binary_has_symbols(const struct op_binary *binary);

/** Is it a module, or another object file, whose sections have no addresses yet? */
bool op_binary_is_relocatable(const struct op_binary *binary);

/** The OP_IMAGE_FILE key of a link-time address. False if no byte of the file is loaded there. */
bool op_binary_address_key(const struct op_binary *binary, uint64_t address, uint64_t *ret);

/** The file's own descriptor, or that of the debug file that op_binary_debug_path() has found. */
int op_binary_fd(const struct op_binary *binary, bool of_debug_file);

struct op_elf;
/** The binary's headers and bytes, for use with elf/elf_file.h. Valid until the binary is closed.
 */
const struct op_elf *op_binary_elf(const struct op_binary *binary);
