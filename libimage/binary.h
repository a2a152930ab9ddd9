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

/** A zeroed list is empty. The strings live in `arena`. */
struct op_name_list {
	OP_ARRAY(struct op_name) names;
	struct op_arena arena;
};

void op_name_list_deinit(struct op_name_list *list);
/** Sort the names from @first on, and drop repeats among them. */
void op_name_list_sort(struct op_name_list *list, size_t first);

/**
 * Append to @list, sorted by start and each once, the functions that cover any of @keys (sorted,
 * each once). @kind says what the keys mean. A key outside every symbol gets nothing. Separate
 * debug files are looked for under @root ("" for this machine), and used only if they match.
 * Time is linear in the symbol table, and memory follows the keys.
 *
 * Names come from .symtab (the file's own, else its debug file's), or else from MiniDebugInfo and
 * .dynsym; PLT stubs are `name@plt`. A symbol with a size ends there, and one without extends to
 * the next in its section, or to the next function in .eh_frame. Where symbols nest, a key gets the
 * innermost. Among aliases global beats local, then no leading underscore wins, then strong beats
 * weak. `@VERSION` is dropped. With .dynsym alone, a symbol without a size names nothing: stripped
 * functions may follow it.
 */
int op_binary_name_keys(struct op_binary *binary, enum op_image_kind kind, const char *root,
			const uint64_t *keys, size_t key_count, struct op_error *err,
			struct op_name_list *list);

enum { OP_PLACED_NAMES_LIMIT = 256 << 20 };

/**
 * Fill @list, sorted by start, with every function of an object file whose sections carry the
 * addresses that their code ran at. Each ends at the next, or with its section.
 */
int op_binary_placed_functions(struct op_binary *binary, struct op_error *err,
			       struct op_name_list *list);

/**
 * The link-time address of @key; in a module, that is the offset in .text. False if the file has
 * no such place. Kernel keys count from _stext or, without that symbol, from .text.
 */
bool op_binary_key_address(struct op_binary *binary, enum op_image_kind kind, const char *root,
			   uint64_t key, uint64_t *ret);

/** The OP_IMAGE_FILE key of a link-time address. False if no byte of the file is loaded there. */
bool op_binary_address_key(const struct op_binary *binary, uint64_t address, uint64_t *ret);

/**
 * For code without line numbers: set @ret[i] to the source file that the symbol table gives for
 * the function at each of the sorted link-time @addresses, in @arena, or to NULL.
 */
int op_binary_source_files(struct op_binary *binary, const char *root, const uint64_t *addresses,
			   size_t count, struct op_arena *arena, struct op_error *err,
			   const char **ret);

struct op_symbol {
	uint64_t address, size; /* link-time, without the Thumb bit; the size may be 0 */
	bool is_function;
};

/** Find a function or variable that is defined here, by its mangled name. Else ENOENT. */
int op_binary_find_symbol(struct op_binary *binary, const char *root, const char *name,
			  struct op_error *err, struct op_symbol *ret);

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

/** The file's own descriptor, or that of the debug file that op_binary_debug_path() has found. */
int op_binary_fd(const struct op_binary *binary, bool of_debug_file);

/**
 * A descriptor of the file with the DWARF: this one, else its debug file; or -1. It stays the
 * binary's, and *@path (on this machine) is set with it.
 */
int op_binary_dwarf_fd(struct op_binary *binary, const char *root, const char **path);

/** Find the GNU build-id among ELF notes in this machine's byte order, as in /sys/kernel/notes. */
bool op_notes_build_id(const void *notes, size_t len, struct op_id *ret);
