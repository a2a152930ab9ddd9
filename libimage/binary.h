// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An open ELF file, with its identity and its load segments. A key is the form of a code address
 * that a session stores; for a program or library, it is the offset in the file.
 */
#pragma once

#include "libformat/records.h"
#include "libutil/arena.h"
#include "libutil/array.h"
#include "libutil/buffer.h"
#include "libutil/cleanup.h"
#include "libutil/cursor.h"
#include "libutil/error.h"

#define OP_VDSO_NAME "[vdso]"

/** Use each binary from one thread at a time. Different binaries share no state. */
struct op_binary;

/**
 * Read the headers of the ELF file at @fd, which stays the caller's and must outlive *@ret.
 * The file is read, never mapped, since its owner may truncate it. @path is copied; it is used
 * in messages and to find debug files. Fails with ENOEXEC if it is not an ELF file.
 */
int op_binary_open_fd(int fd, const char *path, struct op_error *err, struct op_binary **ret);
/** Like op_binary_open_fd(), but trust that the file has the identity @id, unless that is NULL. */
int op_binary_open_known(int fd, const char *path, const struct op_id *id, struct op_error *err,
			 struct op_binary **ret);
/** Like op_binary_open_fd(), but for the @size bytes from @offset of a larger file. */
int op_binary_open_part(int fd, uint64_t offset, uint64_t size, const char *path,
			struct op_error *err, struct op_binary **ret);
/** Like op_binary_open_fd(), but open @path. The descriptor belongs to *@ret. */
int op_binary_open(const char *path, struct op_error *err, struct op_binary **ret);
/** Like op_binary_open_fd(), but for bytes in memory, such as the vdso. The bytes are copied. */
int op_binary_open_memory(const void *data, size_t len, const char *path, struct op_error *err,
			  struct op_binary **ret);
/** The vdso of this process. NULL if it has none, or memory runs out. */
struct op_binary *op_binary_open_own_vdso(void);
void op_binary_close(struct op_binary *binary);
OP_DEFINE_CLEANUP(struct op_binary, op_binary_close)

/**
 * An outline has a binary's identity and segments, but no sections and no bytes. It is how one
 * process describes a file to another of the same program, and is never stored.
 */
void op_binary_write_outline(const struct op_binary *binary, struct op_buffer *out);
/** NULL if @outline is empty, or memory runs out. */
struct op_binary *op_binary_read_outline(struct op_cursor outline, const char *path);

/**
 * The binary described as an OP_IMAGE_FILE, named by its path. Valid until the binary is closed.
 * The identity is the GNU build-id or else a digest, followed by a mark of the code. A module, a
 * separate debug file and a binary in memory have no mark.
 */
const struct op_image *op_binary_image(const struct op_binary *binary);

enum op_fit {
	OP_FIT_NONE, /* other code, even if it has the same build-id */
	/*
	 * The right names and lines for each address, but not the code at the image's keys: a
	 * separate debug file, or a copy whose code was moved within the file.
	 */
	OP_FIT_ADDRESSES,
	OP_FIT_WHOLE,
};

enum op_fit op_binary_fit(const struct op_binary *binary, const struct op_image *image);
/** Is @binary the same code as @image, at the same file offsets? */
bool op_binary_is_image(const struct op_binary *binary, const struct op_image *image);

/** The content of a binary that was opened from memory; NULL for any other binary. */
const void *op_binary_memory(const struct op_binary *binary, size_t *len);

/** Is @binary a program, static and position-independent ones included, rather than a library? */
bool op_binary_is_program(const struct op_binary *binary);

/** Does @binary have a full symbol table (.symtab), and not just its exported symbols? */
bool op_binary_has_symbols(const struct op_binary *binary);

/** Is @binary a kernel module or another object file, whose sections have no addresses yet? */
bool op_binary_is_relocatable(const struct op_binary *binary);

/** The OP_IMAGE_FILE key of a link-time address. False if no byte of the file is loaded there. */
bool op_binary_address_key(const struct op_binary *binary, uint64_t address, uint64_t *ret);

/** The file's path on this machine, with the root if it was found under one. */
const char *op_binary_host_path(const struct op_binary *binary);

/** The file's own descriptor, or that of the debug file that op_binary_debug_path() has found. */
int op_binary_fd(const struct op_binary *binary, bool of_debug_file);

struct op_elf;
/** The binary's headers and bytes, for elf/elf_file.h. Valid until the binary is closed. */
const struct op_elf *op_binary_elf(const struct op_binary *binary);
