// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/views/table.h"

#include "libprofile/model/locate.h"
#include "libutil/buffer.h"

const char *op_function_label(const struct op_function *function, enum op_demangle_mode mode,
			      struct op_arena *arena)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };
	size_t count = 0;

	if (function->name)
		return op_demangle(function->name, mode, arena);
	for (; function->candidates[count]; count++)
		if (count < OP_MAX_CANDIDATES)
			op_buffer_printf(&text, "%s%s", count ? " | " : "(ambiguous: ",
					 op_demangle(function->candidates[count], mode, arena));
	if (count > OP_MAX_CANDIDATES)
		op_buffer_printf(&text, " | %zu more", count - OP_MAX_CANDIDATES);
	op_buffer_add(&text, ")", 1);
	return text.failed ? NULL : op_arena_copy(arena, text.data, text.len);
}

const char *op_row_image_path(const struct op_row *row)
{
	const struct op_profile_image *image = row->image_ref->image;

	return image->foreign && image->found_path ? image->found_path : row->image_ref->path;
}

/*
 * Find the row that matches @model among @parent's children, or add a copy of it. @parent is NULL
 * for a top-level row. Returns NULL when memory runs out.
 */
static struct op_row *find_row(struct op_table *table, struct op_row *parent,
			       const struct op_row *model)
{
	uint64_t identity[] = { parent ? (uintptr_t)parent : (uintptr_t)model->app,
				(uintptr_t)model->image_ref,
				parent ? model->key : (uintptr_t)model->function };
	bool added;
	struct op_row *row = op_dict_add(&table->index, identity, sizeof(identity), &added);
	op_rows *siblings = parent ? &parent->children : &table->rows;

	if (!row || !added)
		return row;
	*row = *model;
	return op_array_push(siblings, row) ? row : NULL;
}

struct op_cell *op_cells_find(struct op_cell **cells, size_t class_index, struct op_arena *arena)
{
	while (*cells && (*cells)->class_index < class_index)
		cells = &(*cells)->next;
	if (*cells && (*cells)->class_index == class_index)
		return *cells;
	struct op_cell *cell = op_arena_alloc(arena, 1, sizeof(*cell));

	if (cell) {
		*cell = (struct op_cell){ .next = *cells, .class_index = class_index };
		*cells = cell;
	}
	return cell;
}

/* Buckets are visited last class first, so finding the cell never walks far along the list. */
static bool add_to_row(struct op_table *table, struct op_row *row, size_t class_index,
		       struct op_tally tally)
{
	struct op_cell *cell = row ? op_cells_find(&row->cells, class_index, &table->arena) : NULL;

	if (cell)
		op_tally_add(&cell->tally, tally);
	return cell;
}

static struct op_row *find_function_row(struct op_table *table, struct op_row model,
					enum op_demangle_mode mode)
{
	struct op_row *row = find_row(table, NULL, &model);

	if (!row || !row->function || row->name)
		return row;
	row->key = row->function->start;
	row->address = op_image_address(&row->image_ref->image->about, row->key);
	row->name = op_function_label(row->function, mode, &table->arena);
	if (row->function->folding != OP_NOT_FOLDED)
		row->name_without_dwarf =
			op_demangle(row->function->name_without_dwarf, mode, &table->arena);
	return row->name ? row : NULL;
}

static struct op_row *find_address_row(struct op_table *table, struct op_row *parent, uint64_t key)
{
	const struct op_image *image = &parent->image_ref->image->about;
	struct op_row model = { .app = parent->app,
				.image_ref = parent->image_ref,
				.key = key,
				.address = op_image_address(image, key) };

	/* Show unnamed anonymous code by its offset, since the row's name gives the range. */
	if (image->kind == OP_IMAGE_ANON && !parent->function)
		model.address -= image->start;
	return find_row(table, parent, &model);
}

static bool add_functions(struct op_table *table, const struct op_bucket *bucket,
			  struct op_row model, enum op_demangle_mode mode)
{
	const struct op_profile_image *image = model.image_ref->image;
	struct op_row *row = NULL;
	uint64_t row_end = 0; /* keys ascend, and those below this need no new lookup */

	for (size_t i = 0; i < bucket->addresses.entries.len; i++) {
		const struct op_entry *entry = &bucket->addresses.entries.items[i];
		struct op_tally tally = op_entry_tally(entry);

		if (entry->key >= row_end) {
			model.function = op_image_function_run(image, entry->key, &row_end);
			if (!row || row->function != model.function)
				row = find_function_row(table, model, mode);
		}
		if (!add_to_row(table, row, bucket->class_index, tally))
			return false;
		if (table->grouping == OP_BY_ADDRESS &&
		    !add_to_row(table, find_address_row(table, row, entry->key),
				bucket->class_index, tally))
			return false;
	}
	return true;
}

static bool add_bucket(struct op_table *table, const struct op_bucket *bucket,
		       const struct op_table_options *options)
{
	struct op_row model = {
		.app = options->recorded_apps ? bucket->key.app : bucket->key.charged,
		.image_ref = bucket->key.image_ref,
	};
	struct op_row *parent = NULL;

	if (options->grouping == OP_BY_FUNCTION || options->grouping == OP_BY_ADDRESS)
		return add_functions(table, bucket, model, options->demangle);
	if (options->grouping == OP_BY_APPLICATION) {
		parent = find_row(table, NULL, &(struct op_row){ .app = model.app });
		if (!add_to_row(table, parent, bucket->class_index, bucket->total))
			return false;
	}
	return add_to_row(table, find_row(table, parent, &model), bucket->class_index,
			  bucket->total);
}

int op_table_build(const struct op_profile *profile, const struct op_table_options *options,
		   struct op_error *err, struct op_table *table)
{
	return op_table_build_part(profile, profile->buckets.items, profile->buckets.len, options,
				   err, table);
}

int op_table_build_part(const struct op_profile *profile, struct op_bucket *const *buckets,
			size_t count, const struct op_table_options *options, struct op_error *err,
			struct op_table *table)
{
	table->profile = profile;
	table->grouping = options->grouping;
	table->index.value_size = sizeof(struct op_row);
	for (size_t i = count; i-- > 0;) {
		const struct op_bucket *bucket = buckets[i];

		if (bucket->total.count && !add_bucket(table, bucket, options))
			return op_fail_memory(err);
	}
	return 0;
}

void op_table_deinit(struct op_table *table)
{
	for (size_t i = 0; i < op_dict_len(&table->index); i++)
		op_array_deinit(&((struct op_row *)op_dict_at(&table->index, i))->children);
	op_array_deinit(&table->rows);
	op_dict_deinit(&table->index);
	op_dict_deinit(&table->files);
	op_arena_deinit(&table->arena);
}

static bool reaches_threshold(const struct op_table *table, const struct op_row *row,
			      double percent, size_t classes)
{
	for (const struct op_cell *cell = row->cells; cell && cell->class_index < classes;
	     cell = cell->next) {
		struct op_tally whole = table->profile->classes.items[cell->class_index].total;
		double share =
			table->inclusive_totals ?
				op_tally_percent(cell->inclusive,
						 table->inclusive_totals[cell->class_index]) :
				op_tally_percent(cell->tally, whole);

		if (share >= percent)
			return true;
	}
	return false;
}

void op_table_apply_threshold(struct op_table *table, double percent, size_t classes)
{
	size_t kept = 0;

	if (percent <= 0)
		return;
	for (size_t i = 0; i < table->rows.len; i++) {
		if (reaches_threshold(table, table->rows.items[i], percent, classes))
			table->rows.items[kept++] = table->rows.items[i];
	}
	table->rows.len = kept;
}

static bool gather_rows(const struct op_table *table, op_rows *rows)
{
	for (size_t i = 0; i < table->rows.len; i++) {
		struct op_row *row = table->rows.items[i];

		if (row->function && !op_array_push(rows, row))
			return false;
		for (size_t j = 0; j < row->children.len; j++) {
			if (!op_array_push(rows, row->children.items[j]))
				return false;
		}
	}
	return true;
}

int op_table_locate(struct op_table *table, struct op_finder *finder,
		    const struct op_notices *notices, struct op_error *err)
{
	OP_AUTO(op_array_deinit_at) op_rows rows = { 0 };
	OP_AUTO(op_array_deinit_at) op_locations wanted = { 0 };
	struct op_locate_options options = {
		.lines = true, .finder = finder, .notices = notices, .strings = &table->files
	};

	if (!gather_rows(table, &rows))
		return op_fail_memory(err);
	OP_AUTO_FREE struct op_location *found = calloc(rows.len + 1, sizeof(*found));

	if (!found)
		return op_fail_memory(err);
	for (size_t i = 0; i < rows.len; i++) {
		found[i].image = rows.items[i]->image_ref->image;
		found[i].key = rows.items[i]->key;
		found[i].starts_function = rows.items[i]->function != NULL;
		if (!op_array_push(&wanted, &found[i]))
			return op_fail_memory(err);
	}
	OP_TRY(op_locate(table->profile, &wanted, &options, err));
	for (size_t i = 0; i < rows.len; i++)
		rows.items[i]->source = found[i].source;
	return 0;
}
