// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A table is written as varints, with like numbers together so that they compress well:
 *
 *	the number of rows; each row's group, and then each row's item, as steps from the row before
 *	the number of columns, and for each:
 *		the number of its cells, and a period
 *		each cell's row, as a step from the one before
 *		each cell's count
 *		each cell's weight, less its count times the period, in zigzag form
 */
#include "opexport/html/columns.h"

#include "libutil/cleanup.h"
#include "opexport/html/pack.h"

bool html_columns_init(struct html_columns *columns, size_t count)
{
	columns->all = calloc(count, sizeof(*columns->all));
	columns->count = columns->all ? count : 0;
	return columns->all;
}

void html_columns_deinit(struct html_columns *columns)
{
	for (size_t i = 0; i < columns->count; i++)
		op_key_counts_deinit(&columns->all[i]);
	free(columns->all);
	*columns = (struct html_columns){ 0 };
}

bool html_columns_add(struct html_columns *columns, size_t column, uint32_t group, uint32_t item,
		      struct op_tally tally)
{
	return op_key_counts_add(&columns->all[column], (uint64_t)group << 32 | item, tally);
}

static bool add_column(struct op_key_counts *sum, struct op_key_counts *column)
{
	return op_key_counts_merge_pending(column) &&
	       op_key_counts_add_sorted(sum, column->entries.items, column->entries.len);
}

bool html_columns_join(struct html_columns *columns, const struct op_time_slices *from,
		       const struct op_time_slices *to)
{
	OP_AUTO(html_columns_deinit) struct html_columns old = *columns;

	if (!html_columns_init(columns, to->all.len))
		return false;
	for (size_t i = 0; i < old.count; i++) {
		const size_t joined = op_time_slices_find(to, from->all.items[i].start_ms);

		if (!add_column(&columns->all[joined], &old.all[i]))
			return false;
		op_key_counts_deinit(&old.all[i]);
	}
	return true;
}

static void add_rows(struct op_buffer *bytes, const struct op_entry *rows, size_t count)
{
	op_buffer_add_varint(bytes, count);
	for (size_t i = 0; i < count; i++)
		op_buffer_add_varint(bytes, (rows[i].key >> 32) - (i ? rows[i - 1].key >> 32 : 0));
	for (size_t i = 0; i < count; i++) {
		const bool in_same_group = i && rows[i].key >> 32 == rows[i - 1].key >> 32;

		op_buffer_add_varint(
			bytes, (uint32_t)(rows[i].key - (in_same_group ? rows[i - 1].key : 0)));
	}
}

static void add_cells(struct op_buffer *bytes, const struct op_key_counts *column,
		      const struct op_key_counts *rows)
{
	const struct op_entry *cells = column->entries.items;
	const size_t count = column->entries.len;
	const struct op_tally total = op_entries_tally(cells, count);
	const uint64_t period = total.weight / OP_MAX(total.count, 1);
	size_t row = 0;

	op_buffer_add_varint(bytes, count);
	op_buffer_add_varint(bytes, period);
	for (size_t i = 0; i < count; i++) {
		const size_t step = OP_SEARCH(ahead, rows->entries.len - row,
					      rows->entries.items[row + ahead].key < cells[i].key);

		op_buffer_add_varint(bytes, step);
		row += step;
	}
	for (size_t i = 0; i < count; i++)
		op_buffer_add_varint(bytes, cells[i].count);
	for (size_t i = 0; i < count; i++)
		op_buffer_add_zigzag(bytes, (int64_t)(cells[i].weight - cells[i].count * period));
}

bool html_put_columns(struct html_columns *columns, struct op_json *json, const char *key)
{
	OP_AUTO(op_key_counts_deinit) struct op_key_counts rows = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer bytes = { 0 };

	for (size_t i = 0; i < columns->count; i++) {
		if (!add_column(&rows, &columns->all[i]))
			return false;
	}
	if (!op_key_counts_merge_pending(&rows))
		return false;
	add_rows(&bytes, rows.entries.items, rows.entries.len);
	op_buffer_add_varint(&bytes, columns->count);
	for (size_t i = 0; i < columns->count; i++)
		add_cells(&bytes, &columns->all[i], &rows);
	html_put_packed(json, key, &bytes);
	return !json->out->failed;
}
