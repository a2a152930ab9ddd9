// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The open files behind mappings. A file is opened as soon as its mapping is heard of, because
 * it may be gone by the next flush, and closed soon after its last mapping, because it blocks
 * umount.
 */
#pragma once

#include <sys/stat.h>

#include "libcollect/images.h"
#include "libcollect/source.h"

struct op_file {
	int fd;
	uint64_t device, inode; /* as mappings report them */
	struct stat status; /* when it was last known to hold the image */
	struct op_site *site; /* held: where it was first seen */
	uint32_t holders;
	uint32_t idle_rounds;
	bool is_elf;
};

/** Zeroed, it is empty. */
struct op_files {
	struct op_intmap by_inode; /* the newest content of each inode */
	OP_ARRAY(struct op_file *) all;
	uint64_t opened; /* ever */
};

/** What a mapping refers to. Either may be NULL; a site is NULL for anonymous memory. */
struct op_backing {
	struct op_site *site;
	struct op_file *file;
};

void op_files_deinit(struct op_files *files);

/**
 * Identify the file that @change maps. One that cannot be opened, or that has changed since,
 * becomes an image of its own with no names. *@ret is not yet held.
 */
int op_files_resolve(struct op_files *files, struct op_images *images,
		     const struct op_change *change, struct op_error *err, struct op_backing *ret);

/** Read @file again, or return NULL if it no longer holds its image. */
struct op_binary *op_file_read(const struct op_file *file);

/** Has it stayed as it was at *@before? */
bool op_file_is_unchanged(const struct op_file *file, const struct stat *before);

/** Count a round for each file that has no holder. True if any has been so for @rounds. */
bool op_files_age(struct op_files *files, uint32_t rounds);
/** Close those files. */
void op_files_close_idle(struct op_files *files, uint32_t rounds);

static inline struct op_backing op_backing_hold(struct op_backing backing)
{
	op_site_hold(backing.site);
	if (backing.file) {
		backing.file->holders++;
		backing.file->idle_rounds = 0;
	}
	return backing;
}

static inline void op_backing_release(struct op_backing backing)
{
	op_site_release(backing.site);
	if (backing.file)
		backing.file->holders--;
}
