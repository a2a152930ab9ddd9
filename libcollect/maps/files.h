// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The open files behind mappings. A file is opened as soon as its mapping is heard of, because
 * it may be gone by the next flush, and closed soon after its last mapping, because it blocks
 * umount.
 */
#pragma once

#include <sys/stat.h>

#include "libcollect/helper/helpers.h"
#include "libcollect/maps/images.h"

/**
 * How far a file's symbols are at risk of being overwritten. An old file is SAFE. A recently
 * written one is IN_USE while it is mapped. Once nothing maps it, a rebuild can overwrite it, so it
 * NEEDS_NAMING: its sampled functions are looked up at once, after which it is READ. A small file
 * is copied to memory, so naming it can wait until room for copies runs short.
 */
enum op_file_exposure { OP_FILE_SAFE, OP_FILE_IN_USE, OP_FILE_NEEDS_NAMING, OP_FILE_READ };

struct op_file {
	int fd; /* -1 until `find_job` has found it */
	int debug_fd, copy_fd; /* its debug file, and its content when it was opened; or -1 */
	size_t copy_size;
	uint64_t member_start, member_size; /* where the image lies if the file is a zip; else 0 */
	struct timespec written; /* its mtime when it was opened */
	enum op_file_exposure exposure;
	uint64_t device, inode; /* as mappings report them */
	struct stat status; /* when it was last known to hold the image */
	uint64_t checked; /* when that was last checked, on op_record_clock() */
	/* A mapping made from this time on is surely later than the file's last write. */
	uint64_t trusted_after;
	struct op_image_path *image_path; /* held; the path at which the file was first seen */
	uint32_t holders;
	uint32_t idle_rounds;
	bool is_elf, is_program;
	bool has_symbols; /* in the file itself or in its debug file */
	bool is_overwritten; /* as of the last check */

	/* The rest is for what helpers read. The file owns each job, which is NULL unless it is
	 * late. */
	struct op_helpers *helpers;
	bool is_remote, debug_is_remote; /* `fd`, or `debug_fd`, is only a handle */
	bool is_in_helper; /* this is a helper's own opening of the recorder's file */
	uint32_t first_tid; /* the task under whose root its debug file may be; or 0 */
	struct op_job *find_job, *debug_job, *names_job, *unwind_job;
	struct op_binary *outline; /* of a remote file */
	int unwind_fd; /* see op_remote_file_unwind_copy() */
	size_t unwind_room; /* the bytes that are reserved for that copy */
	size_t unwind_wanted; /* the room that the copy is waiting for; or 0 */
	OP_ARRAY(uint64_t) unnamed_keys; /* hit while `names_job` was late */
	/* Held: what mappings got while `find_job` was late, if they must now get `image_path`. */
	struct op_image_path *stand_in;
};

/** The set of open files. A zeroed one is empty. */
struct op_files {
	struct op_helpers *helpers; /* borrowed; if NULL, every file is read directly */
	struct op_intmap by_inode; /* the newest content of each inode */
	OP_ARRAY(struct op_file *) all;
	uint64_t sought, opened; /* how many files were ever looked for, and how many kept open */
	size_t next_copy_to_drop; /* the index in `all`, modulo its length, to go on from */
	size_t copied_bytes;
	bool short_of_descriptors; /* set until the idle files are next closed */
	bool has_overdue; /* there was no time to close all the idle files */
	uint64_t not_kept; /* how many files were ever closed at once for lack of descriptors */
};

/**
 * What a mapping refers to. `image_path` is NULL for anonymous memory, and `file` is NULL when no
 * file is held open for the image.
 */
struct op_mapped_image {
	struct op_image_path *image_path;
	struct op_file *file;
};

void op_files_deinit(struct op_files *files);

/**
 * Identify the file that @change maps. One that cannot be opened, or that has changed since,
 * becomes an image of its own with no names. So does one that does not answer, until
 * op_files_take_answers() learns what it is. *@ret is not yet held.
 */
int op_files_resolve(struct op_files *files, struct op_images *images,
		     const struct op_change *change, struct op_error *err,
		     struct op_mapped_image *ret);

/**
 * Take the identities and debug files that helpers have found late. Returns true if a file now has
 * a `stand_in`, which its mappings must give up.
 */
bool op_files_take_answers(struct op_files *files, struct op_images *images);

/**
 * Might @file have other function names than the file that its image's names came from? Renaming a
 * function can leave the build-id unchanged, so the modification times are compared.
 */
bool op_file_may_rename(const struct op_file *file);

/** Must @file's names be taken now, because it is about to be closed or may be overwritten? */
bool op_file_is_endangered(const struct op_file *file);

/** Mark the files that have become OP_FILE_NEEDS_NAMING since the last call. True if any has. */
bool op_files_mark_for_naming(struct op_files *files);
/** Free the in-memory copies of the marked files. Call it once their names have been read. */
void op_files_drop_named_copies(struct op_files *files);

/** Count a round for each file that has no holder. True if any is now due to be closed. */
bool op_files_age(struct op_files *files);
/** Close the files that have had no holder for several rounds, or set `has_overdue`. */
void op_files_close_idle(struct op_files *files);

static inline struct op_mapped_image op_mapped_image_hold(struct op_mapped_image mapped)
{
	op_image_path_hold(mapped.image_path);
	if (mapped.file) {
		mapped.file->holders++;
		mapped.file->idle_rounds = 0;
	}
	return mapped;
}

static inline void op_mapped_image_release(struct op_mapped_image mapped)
{
	op_image_path_release(mapped.image_path);
	if (mapped.file)
		mapped.file->holders--;
}
