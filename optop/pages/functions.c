// SPDX-License-Identifier: GPL-2.0-or-later
/* A table of functions, as opreport --symbols or --inclusive has it. */
#include "optop/pages/columns.h"
#include "optop/pages/types.h"

static int build(struct page *page, struct op_error *err)
{
	const op_rows *functions = &page->selection->functions.rows;

	OP_TRY(selection_find_calls(page->selection, err));
	for (size_t i = 0; i < functions->len; i++) {
		struct row row;

		if (!page_function_row(page, functions->items[i], &row) || !page_add(page, row))
			return op_fail_memory(err);
	}
	return 0;
}

static void draw_heading(const struct page *page, struct pen *pen)
{
	pen->x++;
	draw_right_heading(page, pen, PERCENT_WIDTH, "Self", ORDER_SELF);
	if (page->selection->has_stacks)
		draw_right_heading(page, pen, PERCENT_WIDTH, "Total", ORDER_TOTAL);
	draw_right_heading(page, pen, COUNT_WIDTH, count_heading(page), NO_ORDER);
	skip_bar(pen);
	draw_function_headings(page, pen);
}

static void draw_row(const struct page *page, const struct row *row, struct pen *pen)
{
	draw_percent(page, pen, row->self);
	if (page->selection->has_stacks)
		draw_percent(page, pen, row->total);
	draw_count(pen, row->self.count);
	draw_bar(page, pen, row_size(page, row));
	draw_function(page, row, pen);
}

const struct page_type functions_page = {
	.hints = "Enter=open s=source t=tree f=flame /=search o=sort",
	.orders = 1U << ORDER_SELF | 1U << ORDER_TOTAL | 1U << ORDER_NAME | 1U << ORDER_PLACE,
	.build = build,
	.draw_heading = draw_heading,
	.draw_row = draw_row,
};
