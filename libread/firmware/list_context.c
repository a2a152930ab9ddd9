// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/firmware/list_context.h"

#include <stdio.h>

/* The column of @row that has the key for @context, or else the one under its title. */
static size_t find_column(const struct op_list_layout *layout, const struct op_table_reader *row,
			  enum op_list_context context)
{
	const struct op_list_heading *heading = &layout->heading;
	const size_t width = heading->width ?: layout->comment_width;

	for (size_t i = 1; i < row->cells.len; i++) {
		if (op_list_title_context(op_table_key(row, i)) == context)
			return i;
	}
	/* Where blanks separate the cells, a row with one missing does not show which one. */
	if (strchr(" \t", row->delimiter) && row->cells.len < width)
		return OP_NO_COLUMN;
	for (size_t i = 0; i < OP_MIN(width, (size_t)OP_LIST_COLUMNS); i++) {
		if (heading->contexts[i] != context)
			continue;
		/* Likewise, only the last title is known to own the words that are too many. */
		return row->delimiter == ' ' && row->cells.len > width && i + 1 < width ?
			       OP_NO_COLUMN :
			       i;
	}
	return OP_NO_COLUMN;
}

/* Is the word in column @i part of the task's name before it, like the second of "Tmr Svc"? */
static bool continues_name(const struct op_list_layout *layout, const struct op_table_reader *row,
			   size_t i)
{
	return row->delimiter == ' ' && i < row->cells.len &&
	       i >= (layout->heading.width ?: layout->comment_width) &&
	       i != layout->address_column && i != layout->count_column &&
	       !*op_table_key(row, i + 1);
}

void op_list_task(const struct op_list_layout *layout, const struct op_table_reader *row,
		  char ret[OP_TASK_NAME_SIZE])
{
	size_t column = find_column(layout, row, OP_CONTEXT_TASK);

	snprintf(ret, OP_TASK_NAME_SIZE, "%s", op_table_cell(row, column));
	while (*ret && continues_name(layout, row, ++column)) {
		const size_t len = strlen(ret);

		snprintf(ret + len, OP_TASK_NAME_SIZE - len, " %s", op_table_cell(row, column));
	}
}

const char *op_list_link(const struct op_list_layout *layout, const struct op_table_reader *row)
{
	return op_table_cell(row, find_column(layout, row, OP_CONTEXT_LINK));
}
