// SPDX-License-Identifier: GPL-2.0-or-later
/* Listing a directory, and walking a tree. musl has neither scandirat() nor fts. */
#pragma once

#include <dirent.h>
#include <sys/stat.h>

#include "libutil/text.h"

struct op_file_names {
	op_strings names;
	struct op_arena arena;
};

void op_file_names_deinit(struct op_file_names *listing);

/**
 * Fill the zeroed @listing with the names in @path, relative to @dir, in the order of strcmp().
 * "." and ".." are left out, and so is whatever @wanted refuses, if it is not NULL. Returns -1 with
 * errno set on failure.
 */
int op_list_directory(int dir, const char *path, bool (*wanted)(const struct dirent *entry),
		      struct op_file_names *listing);

struct op_walk_entry {
	const char *path; /* starts with the top of the walk */
	const char *name; /* the last part of `path` */
	struct stat status; /* of a link itself, except at the top */
};

enum op_walk_step { OP_WALK_ON, OP_WALK_SKIP_CONTENTS, OP_WALK_STOP };

typedef enum op_walk_step op_walk_visitor(const struct op_walk_entry *entry, void *context);

/**
 * Visit @top and all that is below it: each directory before its contents, which come in the order
 * of their names. Only @top may be a link to a directory. What cannot be read is passed over.
 * Returns 0, or -ENOMEM.
 */
int op_walk_tree(const char *top, op_walk_visitor *visit, void *context);
