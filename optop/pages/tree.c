// SPDX-License-Identifier: GPL-2.0-or-later
/* The call tree from the top down, with branches that fold. */
#include "optop/pages/branches.h"
#include "optop/pages/columns.h"
#include "optop/pages/types.h"

/* Until the user says otherwise, a branch is open if it has this much of the tree. */
enum { OPEN_PERCENT = 10 };

struct tree {
	struct branches branches;
	struct op_dict chosen; /* of bool, by a row's key: the user has opened it, or closed it */
};

static void release(struct page *page)
{
	struct tree *tree = page->state;

	branches_deinit(&tree->branches);
	op_dict_deinit(&tree->chosen);
}

static bool leads_to_match(const struct branch *branch)
{
	for (branch = branch->first_child; branch; branch = branch->next_sibling) {
		if (branch->holds_match)
			return true;
	}
	return false;
}

static bool is_open(const struct page *page, const struct branch *branch)
{
	const struct tree *tree = page->state;
	const bool *chosen = op_dict_find(&tree->chosen, &branch->row.key, sizeof(branch->row.key));

	if (!branch->first_child || chosen)
		return branch->first_child && *chosen;
	if (page->search[0] && branch->parent)
		return leads_to_match(branch);
	return op_tally_percent(branch->row.total, tree->branches.root->row.total) >= OPEN_PERCENT;
}

static int build(struct page *page, struct op_error *err)
{
	struct branches *branches = &((struct tree *)page->state)->branches;

	OP_TRY(branches_build(branches, page, HEAVIEST_FIRST, err));
	for (const struct branch *at = branches->root; at;
	     at = branch_next(at, is_open(page, at))) {
		if (!page_add(page, at->row))
			return op_fail_memory(err);
	}
	return 0;
}

static void set_open(struct page *page, const struct branch *branch, bool open)
{
	struct tree *tree = page->state;

	tree->chosen.value_size = sizeof(bool);
	bool *chosen = op_dict_add(&tree->chosen, &branch->row.key, sizeof(branch->row.key), NULL);

	if (chosen)
		*chosen = open;
	page->cursor_key = branch->row.key;
}

static bool take_key(struct page *page, int key)
{
	const struct branch *branch = page_current(page) ? page_current(page)->item : NULL;

	if (!branch)
		return false;
	if (key == PRESS_RIGHT && is_open(page, branch))
		page->cursor_key = branch->first_child->row.key;
	else if (key == PRESS_RIGHT ||
		 (key == PRESS_LEFT && branch->parent && is_open(page, branch)))
		set_open(page, branch, key == PRESS_RIGHT);
	else if (key == PRESS_LEFT && branch->parent)
		page->cursor_key = branch->parent->row.key;
	else
		return false;
	return true;
}

static void draw_heading(const struct page *page, struct pen *pen)
{
	pen->x++;
	draw_right_heading(page, pen, PERCENT_WIDTH, "Total", NO_ORDER);
	draw_right_heading(page, pen, PERCENT_WIDTH, "Self", NO_ORDER);
	draw_right_heading(page, pen, COUNT_WIDTH, count_heading(page), NO_ORDER);
	pen->x++;
	draw_left_heading(page, pen, pen_room(pen), "Function", NO_ORDER);
}

static void draw_row(const struct page *page, const struct row *row, struct pen *pen)
{
	const struct branch *branch = row->item, *current = page_current(page)->item;

	draw_percent(page, pen, row->total);
	draw_percent(page, pen, row->self);
	draw_count(pen, row->total.count);
	pen->x++;

	/*
	 * A deep tree slides to the left, so that the rows around the cursor keep room for names.
	 */
	const size_t most = (size_t)pen_room(pen) / 2, step = most / 2 + 1;
	const size_t slide = current->depth > step ? (current->depth - step) / step * step : 0;

	if (branch->depth < slide || branch->depth - slide > most) {
		pen->x += branch->depth < slide ? 0 : (int)most;
		pen_printf(pen, STYLE_FAINT, "(%zu) ", branch->depth);
	} else {
		pen->x += (int)(branch->depth - slide);
	}
	pen_write(pen, STYLE_KEY,
		  !branch->first_child	? "  " :
		  is_open(page, branch) ? pen_symbol(pen, "▾ ", "- ") :
					  pen_symbol(pen, "▸ ", "+ "));
	pen_write_within(pen, name_style(page, row), pen_room(pen), row->name);
}

const struct page_type tree_page = {
	.name = "tree",
	.hints = "Right=unfold Left=fold Enter=callers s=source /=search",
	.state_size = sizeof(struct tree),
	.build = build,
	.draw_heading = draw_heading,
	.draw_row = draw_row,
	.take_key = take_key,
	.release = release,
};
