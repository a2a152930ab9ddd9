// SPDX-License-Identifier: GPL-2.0-or-later
/* An ELF file: its identity, its segments, and the names of the functions at given keys. */
#pragma once

#include "libformat/records.h"
#include "libutil/arena.h"
#include "libutil/array.h"
#include "libutil/error.h"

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
void op_binary_close(struct op_binary *binary);

/** As an OP_IMAGE_FILE named by its path. Valid until the binary is closed. */
const struct op_image *op_binary_image(const struct op_binary *binary);

/** Does it ask for a program interpreter or stand alone as a program, rather than a library? */
bool op_binary_is_program(const struct op_binary *binary);

/** A zeroed list is empty. The strings live in `arena`. */
struct op_name_list {
	OP_ARRAY(struct op_name) names;
	struct op_arena arena;
};

void op_name_list_deinit(struct op_name_list *list);

/**
 * Append to @list, sorted by start and each once, the functions that cover any of @keys (sorted,
 * each once). @kind says what the keys mean. A key outside every symbol gets nothing. Separate
 * debug files are looked for under @root ("" for this machine), and used only if they match.
 * Time is linear in the symbol table, and memory follows the keys.
 */
int op_binary_name_keys(struct op_binary *binary, enum op_image_kind kind, const char *root,
			const uint64_t *keys, size_t key_count, struct op_error *err,
			struct op_name_list *list);

/** Find the GNU build-id among ELF notes in this machine's byte order, as in /sys/kernel/notes. */
bool op_notes_build_id(const void *notes, size_t len, struct op_id *ret);
