// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/views/data_table.h"

static bool has_addresses(const struct op_profile *profile)
{
	for (size_t i = 0; i < profile->buckets.len; i++) {
		if (profile->buckets.items[i]->key.mapping)
			return true;
	}
	return false;
}

static bool add_bucket(struct op_data_table *table, struct op_bucket *bucket, bool by_image)
{
	const struct op_data_row_key key = { .app = bucket->key.app,
					     .image_ref = by_image ? bucket->key.image_ref : NULL,
					     .mapping = bucket->key.mapping,
					     .variable = bucket->key.variable,
					     .direction = bucket->key.direction,
					     .reason = bucket->key.reason };
	struct op_data_row *row = op_dict_add(&table->index, &key, sizeof(key), NULL);
	struct op_cell *cell =
		row ? op_cells_find(&row->cells, bucket->class_index, &table->index.arena) : NULL;

	if (!cell)
		return false;
	row->key = key;
	row->key.mapping = key.mapping ?: OP_MAPPING_NOT_RECORDED;
	op_tally_add(&cell->tally, bucket->total);
	return op_array_push(&row->buckets, bucket);
}

static bool reaches_threshold(const struct op_profile *profile, const struct op_cell *cell,
			      double percent)
{
	while (cell && op_tally_percent(cell->tally,
					profile->classes.items[cell->class_index].total) < percent)
		cell = cell->next;
	return cell;
}

static int compare_data(const void *left, const void *right, void *reverse)
{
	const struct op_data_row *a = *(struct op_data_row *const *)left;
	const struct op_data_row *b = *(struct op_data_row *const *)right;
	const struct op_cell *of_a = a->cells, *of_b = b->cells;
	int result = op_tally_compare(op_cell_take(&of_b, 0), op_cell_take(&of_a, 0));

	if (!result)
		result = strcmp(a->key.mapping, b->key.mapping);
	if (!result)
		result = strcmp(a->key.variable ?: "", b->key.variable ?: "");
	if (!result)
		result = strcmp(a->key.direction ?: "", b->key.direction ?: "");
	if (!result)
		result = strcmp(a->key.reason ?: "", b->key.reason ?: "");
	if (!result)
		result = op_image_ref_compare(a->key.app, b->key.app);
	if (!result && a->key.image_ref)
		result = op_image_ref_compare(a->key.image_ref, b->key.image_ref);
	return *(const bool *)reverse ? -result : result;
}

int op_data_table_build(const struct op_profile *profile,
			const struct op_data_table_options *options, struct op_error *err,
			struct op_data_table *table)
{
	const struct op_table_options shape = { .grouping = OP_BY_FUNCTION,
						.recorded_apps = true,
						.demangle = options->demangle };
	bool reverse = options->order.reverse;

	if (profile->buckets.len && !has_addresses(profile))
		return op_hint(err,
			       op_fail(err, ENODATA, "the selected samples have no data addresses"),
			       "Record them with operf --data-addresses.");
	table->index.value_size = sizeof(struct op_data_row);
	for (size_t i = 0; i < profile->buckets.len; i++) {
		struct op_bucket *bucket = profile->buckets.items[i];

		if (bucket->total.count && !add_bucket(table, bucket, options->by_image))
			return op_fail_memory(err);
	}
	for (size_t i = 0; i < op_dict_len(&table->index); i++) {
		struct op_data_row *row = op_dict_at(&table->index, i);

		if (!reaches_threshold(profile, row->cells, options->threshold))
			continue;
		if (row->key.variable)
			row->name = op_demangle(row->key.variable, options->demangle,
						&table->index.arena);
		OP_TRY(op_table_build_part(profile, row->buckets.items, row->buckets.len, &shape,
					   err, &row->functions));
		op_table_sort(&row->functions, options->order);
		if (!op_array_push(&table->rows, row))
			return op_fail_memory(err);
	}
	if (table->rows.len > 1)
		qsort_r(table->rows.items, table->rows.len, sizeof(struct op_data_row *),
			compare_data, &reverse);
	return 0;
}

void op_data_table_deinit(struct op_data_table *table)
{
	for (size_t i = 0; i < op_dict_len(&table->index); i++) {
		struct op_data_row *row = op_dict_at(&table->index, i);

		op_array_deinit(&row->buckets);
		op_table_deinit(&row->functions);
	}
	op_array_deinit(&table->rows);
	op_dict_deinit(&table->index);
}
