// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/views/source_totals.h"

void op_row_add_tallies(const struct op_row *row, struct op_tally *tallies)
{
	for (const struct op_cell *cell = row->cells; cell; cell = cell->next)
		op_tally_add(&tallies[cell->class_index], cell->tally);
}

char *op_clean_path(const char *path)
{
	char *clean = calloc(strlen(path) + 2, 1);
	size_t top = path[0] == '/', len = top, depth = 0;

	if (!clean)
		return NULL;
	clean[0] = '/';
	for (size_t part; *(path += strspn(path, "/")); path += part) {
		part = strcspn(path, "/");
		bool up = part == 2 && !strncmp(path, "..", 2);

		if (up && depth) {
			while (len > top && clean[--len] != '/')
				continue;
			depth--;
		} else if (up ? !top : part != 1 || path[0] != '.') {
			if (len > top)
				clean[len++] = '/';
			memcpy(clean + len, path, part);
			len += part;
			depth += !up;
		}
	}
	clean[len] = '\0';
	return clean;
}

static struct op_file_total *find_file(struct op_source_totals *totals, const struct op_row *row,
				       size_t classes)
{
	/*
	 * Normalise the path: each directory that includes a header may spell its path differently.
	 */
	OP_AUTO_FREE char *path = op_clean_path(row->source.file);
	struct op_file_total *file =
		path ? op_dict_add(&totals->file_index, path, strlen(path), NULL) : NULL;

	if (!file || file->tallies)
		return file;
	file->path = row->source.file;
	file->clean_path = op_dict_entry_of(file)->key;
	file->image = row->image_ref->image;
	file->tallies = op_arena_alloc(&totals->arena, classes, sizeof(*file->tallies));
	return file->tallies ? file : NULL;
}

static bool add_row(struct op_source_totals *totals, struct op_row *row, size_t classes)
{
	if (!row->source.file)
		return true;
	struct op_file_total *file = find_file(totals, row, classes);
	uint64_t key[] = { (uintptr_t)file, row->source.line };
	struct op_line_total *line =
		file ? op_dict_add(&totals->line_index, key, sizeof(key), NULL) : NULL;

	if (!line)
		return false;
	if (!line->tallies) {
		line->line = row->source.line;
		line->tallies = op_arena_alloc(&totals->arena, classes, sizeof(*line->tallies));
		if (!line->tallies || !op_array_push(&file->lines, line))
			return false;
	}
	if (row->children.len)
		return op_array_push(&line->functions, row);
	op_row_add_tallies(row, line->tallies);
	op_row_add_tallies(row, file->tallies);
	return true;
}

static int compare_lines(const void *a, const void *b)
{
	return OP_COMPARE((*(struct op_line_total *const *)a)->line,
			  (*(struct op_line_total *const *)b)->line);
}

static int compare_files(const void *left, const void *right)
{
	const struct op_file_total *a = *(struct op_file_total *const *)left,
				   *b = *(struct op_file_total *const *)right;

	return op_tally_compare(b->tallies[0], a->tallies[0]) ?:
								strcmp(a->clean_path, b->clean_path);
}

int op_source_totals_build(const struct op_table *table, struct op_error *err,
			   struct op_source_totals *totals)
{
	size_t classes = table->profile->classes.len;

	totals->file_index.value_size = sizeof(struct op_file_total);
	totals->line_index.value_size = sizeof(struct op_line_total);
	for (size_t i = 0; i < table->rows.len; i++) {
		struct op_row *row = table->rows.items[i];
		bool added = add_row(totals, row, classes);

		for (size_t j = 0; added && j < row->children.len; j++)
			added = add_row(totals, row->children.items[j], classes);
		if (!added)
			return op_fail_memory(err);
	}
	for (size_t i = 0; i < op_dict_len(&totals->file_index); i++) {
		struct op_file_total *file = op_dict_at(&totals->file_index, i);

		op_array_sort(&file->lines, compare_lines);
		if (!op_array_push(&totals->files, file))
			return op_fail_memory(err);
	}
	op_array_sort(&totals->files, compare_files);
	return 0;
}

void op_source_totals_deinit(struct op_source_totals *totals)
{
	for (size_t i = 0; i < op_dict_len(&totals->file_index); i++)
		op_array_deinit(
			&((struct op_file_total *)op_dict_at(&totals->file_index, i))->lines);
	for (size_t i = 0; i < op_dict_len(&totals->line_index); i++)
		op_array_deinit(
			&((struct op_line_total *)op_dict_at(&totals->line_index, i))->functions);
	op_array_deinit(&totals->files);
	op_dict_deinit(&totals->file_index);
	op_dict_deinit(&totals->line_index);
	op_arena_deinit(&totals->arena);
}
