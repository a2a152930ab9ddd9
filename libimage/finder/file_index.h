// SPDX-License-Identifier: GPL-2.0-or-later
/* An index that finds the files under some directories by their base names. */
#pragma once

#include "libutil/dict.h"
#include "libutil/error.h"

struct op_indexed_file {
	const char *path;
	struct op_indexed_file *next; /* with the same base name */
};

struct op_file_index {
	struct op_dict by_name;
};

/** Scan the NULL-ended @directories recursively, in a fixed order, skipping what is unreadable. */
int op_file_index_init(struct op_file_index *index, char *const *directories, struct op_error *err);
void op_file_index_deinit(struct op_file_index *index);

/**
 * The first file called @name followed by @suffix, or NULL. In modules' names, - equals _, and a
 * suffix of compression is ignored.
 */
const struct op_indexed_file *op_file_index_find(const struct op_file_index *index,
						 const char *name, const char *suffix);

/** The number of different base names, and the first file with name number @number. */
size_t op_file_index_name_count(const struct op_file_index *index);
const struct op_indexed_file *op_file_index_at(const struct op_file_index *index, size_t number);
