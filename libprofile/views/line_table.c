// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/views/line_table.h"

/* Returns NULL when memory runs out. */
static struct op_row *find_line_row(struct op_table *table, const struct op_row *function,
				    struct op_source_line source)
{
	/* This is longer than the identities of the table's other rows, so it equals none. */
	const uint64_t identity[] = { (uintptr_t)function, (uintptr_t)source.file, source.line, 0 };
	bool added;
	struct op_row *row = op_dict_add(&table->index, identity, sizeof(identity), &added);

	if (!row || !added)
		return row;
	*row = *function;
	row->source = source;
	row->cells = NULL;
	row->children = (op_rows){ 0 };
	return op_array_push(&table->rows, row) ? row : NULL;
}

static bool add_address(struct op_table *table, const struct op_row *function,
			const struct op_row *address)
{
	struct op_row *row = find_line_row(table, function, address->source);

	for (const struct op_cell *cell = address->cells; row && cell; cell = cell->next) {
		struct op_cell *sum = op_cells_find(&row->cells, cell->class_index, &table->arena);

		if (!sum)
			return false;
		op_tally_add(&sum->tally, cell->tally);
	}
	return row;
}

int op_table_split_by_line(struct op_table *table, struct op_error *err)
{
	OP_AUTO(op_array_deinit_at) op_rows functions = table->rows;

	table->rows = (op_rows){ 0 };
	table->grouping = OP_BY_FUNCTION;
	for (size_t i = 0; i < functions.len; i++) {
		const struct op_row *function = functions.items[i];

		for (size_t j = 0; j < function->children.len; j++) {
			if (!add_address(table, function, function->children.items[j]))
				return op_fail_memory(err);
		}
	}
	return 0;
}

struct op_unplaced_samples op_table_samples_without_line(const struct op_table *table)
{
	struct op_unplaced_samples samples = { 0 };

	for (size_t i = 0; i < table->rows.len; i++) {
		const struct op_row *row = table->rows.items[i];
		const struct op_profile_image *image = row->image_ref->image;
		uint64_t *sum = !image || op_image_kind_has_file(image->about.kind) ?
					&samples.in_binaries :
					&samples.elsewhere;

		for (const struct op_cell *cell = row->cells; cell && !row->source.line;
		     cell = cell->next) {
			if (!table->profile->classes.items[cell->class_index].event->is_counted)
				op_increase(sum, cell->tally.count);
		}
	}
	return samples;
}
