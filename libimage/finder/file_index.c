// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/finder/file_index.h"

#include <limits.h>
#include <stdio.h>

#include "libimage/finder/compressed.h"
#include "libutil/directory.h"
#include "libutil/text.h"

struct file_list {
	struct op_indexed_file *first, *last;
};

struct indexing {
	struct op_file_index *index;
	bool out_of_memory;
};

/*
 * Write the index's key for a file name. In a module's name, - becomes _ and a suffix of
 * compression is dropped. Returns the key's length, or 0 if the name is too long for any file.
 */
static size_t make_key(const char *name, const char *suffix, char key[NAME_MAX + 1])
{
	int len = snprintf(key, NAME_MAX + 1, "%.*s%s", (int)op_uncompressed_name_length(name),
			   name, suffix);

	if (len > NAME_MAX)
		return 0;
	if (op_has_suffix(key, ".ko") || op_has_suffix(key, ".ko.debug"))
		for (char *dash = key; (dash = strchr(dash, '-'));)
			*dash = '_';
	return (size_t)len;
}

static bool add_file(struct op_file_index *index, const struct op_walk_entry *entry)
{
	char key[NAME_MAX + 1];
	struct op_arena *arena = &index->by_name.arena;
	struct file_list *list =
		op_dict_add(&index->by_name, key, make_key(entry->name, "", key), NULL);
	struct op_indexed_file *file = op_arena_alloc(arena, 1, sizeof(*file));
	const char *path = op_arena_strdup(arena, entry->path);

	if (!list || !file || !path)
		return false;
	file->path = path;
	*(list->last ? &list->last->next : &list->first) = file;
	list->last = file;
	return true;
}

static enum op_walk_step index_entry(const struct op_walk_entry *entry, void *context)
{
	struct indexing *indexing = context;

	if (S_ISREG(entry->status.st_mode) || S_ISLNK(entry->status.st_mode))
		indexing->out_of_memory = !add_file(indexing->index, entry);
	return indexing->out_of_memory ? OP_WALK_STOP : OP_WALK_ON;
}

/*
 * Links to directories are not followed, because /lib/modules/VERSION/build leads to a whole source
 * tree.
 */
static int scan(struct op_file_index *index, const char *directory, struct op_error *err)
{
	struct indexing indexing = { .index = index };

	if (op_walk_tree(directory, index_entry, &indexing) < 0 || indexing.out_of_memory)
		return op_fail_memory(err);
	return 0;
}

int op_file_index_init(struct op_file_index *index, char *const *directories, struct op_error *err)
{
	*index = (struct op_file_index){ .by_name.value_size = sizeof(struct file_list) };
	for (; *directories; directories++) {
		int result = scan(index, *directories, err);

		if (result < 0) {
			op_file_index_deinit(index);
			return result;
		}
	}
	return 0;
}

void op_file_index_deinit(struct op_file_index *index)
{
	op_dict_deinit(&index->by_name);
}

const struct op_indexed_file *op_file_index_find(const struct op_file_index *index,
						 const char *name, const char *suffix)
{
	char key[NAME_MAX + 1];
	const struct file_list *list =
		op_dict_find(&index->by_name, key, make_key(name, suffix, key));

	return list ? list->first : NULL;
}

size_t op_file_index_name_count(const struct op_file_index *index)
{
	return op_dict_len(&index->by_name);
}

const struct op_indexed_file *op_file_index_at(const struct op_file_index *index, size_t number)
{
	return ((const struct file_list *)op_dict_at(&index->by_name, number))->first;
}
