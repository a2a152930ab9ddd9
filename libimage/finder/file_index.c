// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/finder/file_index.h"

#include <fts.h>
#include <limits.h>
#include <stdio.h>

#include "libutil/cleanup.h"
#include "libutil/text.h"

struct file_list {
	struct op_indexed_file *first, *last;
};

OP_DEFINE_CLEANUP(FTS, fts_close)

/*
 * Write the index's key for a file name: in a module's name, - becomes _. Returns the key's length,
 * or 0 if the name is too long for any file.
 */
static size_t make_key(const char *name, const char *suffix, char key[NAME_MAX + 1])
{
	int len = snprintf(key, NAME_MAX + 1, "%s%s", name, suffix);

	if (len > NAME_MAX)
		return 0;
	if (op_has_suffix(key, ".ko") || op_has_suffix(key, ".ko.debug"))
		for (char *dash = key; (dash = strchr(dash, '-'));)
			*dash = '_';
	return (size_t)len;
}

static bool add_file(struct op_file_index *index, const FTSENT *entry)
{
	char key[NAME_MAX + 1];
	struct op_arena *arena = &index->by_name.arena;
	struct file_list *list =
		op_dict_add(&index->by_name, key, make_key(entry->fts_name, "", key), NULL);
	struct op_indexed_file *file = op_arena_alloc(arena, 1, sizeof(*file));
	const char *path = op_arena_strdup(arena, entry->fts_path);

	if (!list || !file || !path)
		return false;
	file->path = path;
	*(list->last ? &list->last->next : &list->first) = file;
	list->last = file;
	return true;
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

/*
 * Links to directories are not followed, because /lib/modules/VERSION/build leads to a whole source
 * tree.
 */
static int scan(struct op_file_index *index, char *directory, struct op_error *err)
{
	char *const start[] = { directory, NULL };
	OP_AUTO(fts_close_at) FTS *tree =
		fts_open(start, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_entries);

	if (!tree)
		return op_fail_errno(err, "cannot search %s", directory);
	for (const FTSENT *entry; (entry = fts_read(tree));)
		if ((entry->fts_info == FTS_F || entry->fts_info == FTS_SL) &&
		    !add_file(index, entry))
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
