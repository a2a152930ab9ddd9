// SPDX-License-Identifier: GPL-2.0-or-later
/* One function between its callers and its callees, as opreport --callgraph has it. */
#include "optop/pages/columns.h"
#include "optop/pages/types.h"

static int compare_shares(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return op_tally_compare(b->total, a->total) ?: strcmp(a->name, b->name);
}

/* Each row's `total` is what went through its call. */
static bool add_links(struct page *page, const char *heading, const struct op_links *links)
{
	if (!page_add_label(page, STYLE_KEY, "%s", heading))
		return false;
	const size_t first = page->rows.len;

	for (size_t i = 0; i < links->shown.len; i++) {
		const struct op_link *link = &links->shown.items[i];
		struct row row;

		if (!page_function_row(page, link->other, &row))
			return false;
		row.key = key_with_text(row.key + link->self, heading);
		row.total = cells_self(link->cells);
		if (link->self) {
			row.name = "(its own code)";
			row.place = NULL;
			row.style = STYLE_FAINT;
		}
		if (row.total.count && !page_add(page, row))
			return false;
	}
	if (page->rows.len == first)
		return page_add_label(page, STYLE_FAINT, "  none was recorded");
	op_sort(&page->rows.items[first], page->rows.len - first, sizeof(struct row),
		compare_shares);
	return true;
}

static int build(struct page *page, struct op_error *err)
{
	const struct selection *selection = page->selection;
	const struct op_row *function;
	struct row row;

	if (!selection->has_stacks && !selection->has_arcs)
		return op_hint(
			err, op_fail(err, ENODATA, "these samples have no call stacks"),
			"Give -g to optop or operf, or --callgraph=DEPTH to opcontrol. Press s for the source.");
	OP_TRY(page_find_function(page, err, &function));
	if (!add_links(page, "Called by", &op_graph_row_of(function)->callers) ||
	    !page_add_label(page, STYLE_KEY, "This function") ||
	    !page_function_row(page, function, &row))
		return op_fail_memory(err);
	row.style = STYLE_STRONG;
	if (selection->graph.counts_calls)
		row.total = cells_self(op_graph_row_of(function)->callers.total);
	page->cursor = page->rows.len;
	if (!page_add(page, row) || !add_links(page, "Calls", &op_graph_row_of(function)->callees))
		return op_fail_memory(err);
	return 0;
}

static void draw_heading(const struct page *page, struct pen *pen)
{
	const bool counts_calls = page->selection->graph.counts_calls;

	pen->x++;
	draw_right_heading(page, pen, PERCENT_WIDTH,
			   counts_calls		       ? "" :
			   page->selection->has_stacks ? "Total" :
							 "Share",
			   NO_ORDER);
	draw_right_heading(page, pen, COUNT_WIDTH, counts_calls ? "Calls" : count_heading(page),
			   NO_ORDER);
	skip_bar(pen);
	draw_function_headings(page, pen);
}

static void draw_row(const struct page *page, const struct row *row, struct pen *pen)
{
	const struct op_tally share =
		page->selection->graph.counts_calls ? (struct op_tally){ 0 } : row->total;

	draw_percent(page, pen, share);
	draw_count(pen, row->total.count);
	draw_bar(page, pen, share);
	draw_function(page, row, pen);
}

const struct page_type calls_page = {
	.name = "calls",
	.hints = "Enter=open s=source i=instructions t=tree f=flame",
	.build = build,
	.draw_heading = draw_heading,
	.draw_row = draw_row,
};
