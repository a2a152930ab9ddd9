// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A flame graph that hangs from its root. Boxes are sorted by name, so a refresh moves them little.
 */
#include "optop/pages/branches.h"
#include "optop/pages/columns.h"
#include "optop/pages/types.h"

struct flame {
	struct branches branches;
	uint64_t zoom_key; /* of the box that fills the width, or 0 for the root */
	const struct branch *zoom;
};

struct box {
	int x, end; /* equal if it is too narrow to be seen */
};

static void release(struct page *page)
{
	branches_deinit(&((struct flame *)page->state)->branches);
}

static int column_at(const struct page *page, uint64_t offset)
{
	const struct flame *flame = page->state;
	const uint64_t start = flame->zoom->offset,
		       size = branch_size(&flame->branches, flame->zoom);

	if (offset <= start || !size)
		return 0;
	return (int)((double)OP_MIN(offset - start, size) / (double)size * page->canvas->width +
		     0.5);
}

/* The boxes above the one that is zoomed into are cut to the width, and those beside it vanish. */
static struct box box_of(const struct page *page, const struct branch *branch)
{
	const uint64_t size = branch_size(&((struct flame *)page->state)->branches, branch);

	return (struct box){ column_at(page, branch->offset),
			     column_at(page, op_add_saturating(branch->offset, size)) };
}

/* A box of less than a column is not shown, wherever its edges happen to be rounded to. */
static int width_of(const struct page *page, const struct branch *branch)
{
	const struct flame *flame = page->state;
	const struct box box = box_of(page, branch);
	const double size = (double)branch_size(&flame->branches, branch);

	if (size * page->canvas->width < (double)branch_size(&flame->branches, flame->zoom))
		return 0;
	return box.end - box.x;
}

/* The rows are the boxes that can be seen, in the order of a depth-first walk. */
static int build(struct page *page, struct op_error *err)
{
	struct flame *flame = page->state;

	OP_TRY(branches_build(&flame->branches, page, BY_NAME, err));
	flame->zoom = flame->branches.root;
	for (const struct branch *at = flame->zoom; at; at = branch_next(at, true)) {
		if (at->row.key == flame->zoom_key)
			flame->zoom = at;
	}
	for (const struct branch *at = flame->branches.root; at;
	     at = branch_next(at, width_of(page, at) > 0)) {
		if (width_of(page, at) && !page_add(page, at->row))
			return op_fail_memory(err);
	}
	return 0;
}

static void move_sideways(struct page *page, const struct branch *from, int step)
{
	for (size_t at = page->cursor + (size_t)step; at < page->rows.len; at += (size_t)step) {
		if (((const struct branch *)page->rows.items[at].item)->depth == from->depth) {
			page_set_cursor(page, at);
			return;
		}
	}
}

static void move_down(struct page *page, const struct branch *from)
{
	const struct branch *widest = from->first_child;

	for (const struct branch *child = widest; child; child = child->next_sibling) {
		if (width_of(page, child) > width_of(page, widest))
			widest = child;
	}
	if (widest && width_of(page, widest))
		page->cursor_key = widest->row.key;
}

static bool take_key(struct page *page, int key)
{
	struct flame *flame = page->state;
	const struct branch *branch = page_current(page) ? page_current(page)->item : NULL;

	if (!branch)
		return false;
	if (key == PRESS_UP)
		page->cursor_key = (branch->parent ?: branch)->row.key;
	else if (key == PRESS_DOWN)
		move_down(page, branch);
	else if (key == PRESS_LEFT || key == PRESS_RIGHT)
		move_sideways(page, branch, key == PRESS_LEFT ? -1 : 1);
	else if (key == PRESS_ENTER && branch != flame->zoom)
		flame->zoom_key = page->cursor_key = branch->row.key;
	else if ((key == PRESS_ESCAPE || key == PRESS_BACKSPACE) && flame->zoom->parent)
		flame->zoom_key = 0;
	else
		return false;
	return true;
}

static enum style box_style(const struct page *page, const struct row *row)
{
	if (row == page_current(page))
		return STYLE_BOX_CURSOR;
	if (page_matches(page, row->name))
		return STYLE_BOX_MATCH;
	if (!row->function)
		return STYLE_BOX_GROUP;
	if (row->style != STYLE_PLAIN)
		return row->style == STYLE_KERNEL ? STYLE_BOX_KERNEL : STYLE_BOX_RUNTIME;
	return STYLE_BOX + key_with_text(0, row->name) % (STYLE_BOX_3 - STYLE_BOX + 1);
}

/* A box has an edge on its left and is filled to its right, so that it shows without colours. */
static void draw_box(const struct page *page, const struct row *row, int y)
{
	const struct box box = box_of(page, row->item);
	const enum style style = box_style(page, row);
	struct pen pen = { page->canvas, y, box.x, box.end };

	pen_paint(pen, style);
	pen_write(&pen, style, pen_symbol(&pen, "▏", "|"));
	if (pen_room(&pen) > 1)
		pen_write_within(&pen, style, pen_room(&pen), row->name);
	for (pen.x++; !page->canvas->has_colours && pen_room(&pen) > 0;)
		pen_write(&pen, style, pen_symbol(&pen, "─", "-"));
}

static void draw(struct page *page)
{
	const size_t lines = (size_t)OP_MAX(page->line_count, 1);
	const size_t depth =
		page_current(page) ? ((const struct branch *)page_current(page)->item)->depth : 0;
	/* The cursor stays in the upper two thirds, since what lies below it matters most. */
	const size_t first = depth - OP_MIN(depth, lines * 2 / 3);

	for (size_t i = 0; page->line_count > 0 && i < page->rows.len; i++) {
		const struct branch *branch = page->rows.items[i].item;

		if (branch->depth >= first && branch->depth - first < lines)
			draw_box(page, &page->rows.items[i],
				 page->top_line + (int)(branch->depth - first));
	}
}

/* The samples of the zoomed box that have a match on their stack, each counted once. */
static struct op_tally sum_matches(const struct page *page)
{
	const struct branch *zoom = ((struct flame *)page->state)->zoom;
	struct op_tally sum = { 0 };

	if (page_matches(page, zoom->row.name))
		return zoom->row.total;
	for (const struct branch *at = zoom->parent; at; at = at->parent) {
		if (page_matches(page, at->row.name))
			return zoom->row.total;
	}
	for (const struct branch *at = zoom->first_child; at && at->depth > zoom->depth;) {
		const bool matches = page_matches(page, at->row.name);

		if (matches)
			op_tally_add(&sum, at->row.total);
		at = branch_next(at, !matches && at->holds_match);
	}
	return sum;
}

static void describe(const struct page *page, const struct row *row, struct pen *pen)
{
	const struct branch *zoom = ((struct flame *)page->state)->zoom;
	char matched[48];

	if (page->search[0]) {
		snprintf(matched, sizeof(matched), " %.2f%% of this view matches ",
			 op_tally_percent(sum_matches(page), zoom->row.total));
		pen_write_last(pen, STYLE_STRONG, matched);
	}
	pen_printf(pen, STYLE_STRONG, "%.2f%%", selection_percent(page->selection, row->total));
	pen_printf(pen, STYLE_FAINT, " (%s) ", op_format_count(row->total.count).text);
	draw_name_and_place(row, pen);
}

const struct page_type flame_page = {
	.name = "flame graph",
	.hints = "Arrows=move Enter=zoom c=callers s=source /=search",
	.state_size = sizeof(struct flame),
	.build = build,
	.draw = draw,
	.describe = describe,
	.take_key = take_key,
	.release = release,
};
