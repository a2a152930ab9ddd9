// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/pages/page.h"

#include <stdarg.h>

#include "optop/pages/columns.h"

/* The cursor stays this many rows from the edges, so that what comes next can be seen. */
enum { SCROLL_MARGIN = 2 };

static bool copy_text(const char *text, char **ret)
{
	*ret = text ? strdup(text) : NULL;
	return !text || *ret;
}

int page_init(struct page *page, const struct page_type *type, const struct subject *subject,
	      struct op_error *err)
{
	page->type = type;
	page->subject.owner.pid = subject->owner.pid;
	page->subject.function = subject->function;
	page->state = calloc(1, type->state_size + 1);
	if (!page->state || !copy_text(subject->owner.name, &page->subject.owner.name) ||
	    !copy_text(subject->function_name, &page->subject.function_name))
		return op_fail_memory(err);
	return 0;
}

void page_deinit(struct page *page)
{
	if (page->state && page->type->release)
		page->type->release(page);
	free(page->state);
	free(page->subject.owner.name);
	free(page->subject.function_name);
	op_array_deinit(&page->rows);
	op_arena_deinit(&page->arena);
	*page = (struct page){ 0 };
}

/* ---- Making rows ---- */

bool page_matches(const struct page *page, const char *text)
{
	return text && page->search[0] && strcasestr(text, page->search);
}

static bool row_matches(const struct page *page, const struct row *row)
{
	return page_matches(page, row->name) ||
	       (page->type->orders && row->place && page_matches(page, op_base_name(row->place)));
}

bool page_add(struct page *page, struct row row)
{
	/* A table shows only the rows that match. Other pages mark them. */
	if (page->type->orders && page->search[0] && !row_matches(page, &row))
		return true;
	return op_array_push(&page->rows, row);
}

bool page_add_label(struct page *page, enum style style, const char *format, ...)
{
	OP_AUTO_FREE char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	const char *name = text ? op_arena_strdup(&page->arena, text) : NULL;

	return name &&
	       page_add(page, (struct row){ .name = name, .style = style, .is_label = true });
}

/* The length of the first line of @shown, which ends at a blank if one is near. */
static size_t first_line_bytes(const char *shown, int columns)
{
	const size_t fitting = fitting_bytes(shown, columns);
	const char *blank = shown[fitting] ? memrchr(shown, ' ', fitting + 1) : NULL;

	return blank && (size_t)(blank - shown) > fitting / 2 ? (size_t)(blank - shown) : fitting;
}

bool page_add_wrapped(struct page *page, enum style style, const char *text)
{
	enum { LEAST_COLUMNS = 8 };
	const int indent = (int)strspn(text, " ");
	const int columns = OP_MAX(page->canvas->width - 2 - indent, LEAST_COLUMNS);
	const char *rest = canvas_escape(page->canvas, text + indent);

	do {
		const size_t len = first_line_bytes(rest, columns);

		if (!page_add_label(page, style, "%*s%.*s", indent, "", (int)len, rest))
			return false;
		rest += len + (rest[len] == ' ');
	} while (*rest);
	return true;
}

bool page_function_row(struct page *page, const struct op_row *function, struct row *ret)
{
	const uint64_t key = key_of_row(function);

	*ret = (struct row){ .key = key,
			     .name = function->name ?:
					     op_nameless_label(function->image_ref, &page->arena),
			     .place = op_row_image_path(function),
			     .self = cells_self(function->cells),
			     .total = cells_total(function->cells),
			     .style = style_of_image(function->image_ref),
			     .function = key,
			     .item = function };
	return ret->name;
}

int page_find_function(const struct page *page, struct op_error *err, const struct op_row **ret)
{
	OP_TRY(selection_find_calls(page->selection, err));
	*ret = selection_find_function(page->selection, page->subject.function);
	if (*ret)
		return 0;
	return op_hint(err, op_fail(err, ENODATA, "this function has no samples in this span"),
		       "Press + for a longer span, or a for all of the time.");
}

static int compare_in_order(const struct row *a, const struct row *b, enum order order)
{
	switch (order) {
	case ORDER_SELF:
		return op_tally_compare(b->self, a->self);
	case ORDER_TOTAL:
		return op_tally_compare(b->total, a->total);
	case ORDER_NAME:
		return strcasecmp(a->owner ? op_base_name(a->name) : a->name,
				  b->owner ? op_base_name(b->name) : b->name);
	default:
		return strcasecmp(op_base_name(a->place ?: ""), op_base_name(b->place ?: ""));
	}
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct page *page = context;
	const struct row *a = left, *b = right;
	int result = compare_in_order(a, b, page->order);

	for (enum order order = 0; !result && order < NO_ORDER; order++)
		result = compare_in_order(a, b, order);
	result = result ?: OP_COMPARE(a->pid, b->pid) ?: OP_COMPARE(a->key, b->key);
	return page->reversed ? -result : result;
}

static int require_samples(const struct page *page, struct op_error *err)
{
	const struct selection *selection = page->selection;

	if (page->type->is_text || selection->part.buckets.len)
		return 0;
	if (!selection->whole->window_count)
		return op_fail(err, ENODATA, "waiting for the first samples");
	return op_hint(err,
		       op_fail(err, ENODATA, "%s no samples in this span",
			       page->subject.owner.name ? "it has" : "there are"),
		       "Press + for a longer span, or a for all of the time.");
}

/* The nearest row to @index that is no label, looking first in the direction of @step. */
static size_t nearest_selectable(const struct page *page, size_t index, int step)
{
	for (int turn = 0; turn < 2; turn++, step = -step) {
		for (size_t at = index; at < page->rows.len; at += (size_t)step) {
			if (!page->rows.items[at].is_label)
				return at;
		}
	}
	return index;
}

/* If its row has gone, the cursor stays where it was, and returns to that row when it is back. */
static void place_cursor(struct page *page, size_t previous)
{
	if (page->cursor_key)
		page->cursor = previous;
	for (size_t i = 0; page->cursor_key && i < page->rows.len; i++) {
		if (page->rows.items[i].key == page->cursor_key) {
			page->cursor = i;
			break;
		}
	}
	if (page->rows.len)
		page->cursor =
			nearest_selectable(page, OP_MIN(page->cursor, page->rows.len - 1), 1);
}

/* In a table the bars go by its largest row, since on a busy machine every share is small. */
static struct op_tally find_longest_bar(const struct page *page)
{
	struct op_tally longest =
		page->type->orders ? (struct op_tally){ 0 } : page->selection->total;

	for (size_t i = 0; page->type->orders && i < page->rows.len; i++) {
		const struct op_tally size = row_size(page, &page->rows.items[i]);

		if (op_tally_compare(size, longest) > 0)
			longest = size;
	}
	return longest;
}

int page_build(struct page *page, struct selection *selection, struct op_error *err)
{
	const size_t previous = page->cursor;
	struct op_error problem = { 0 };

	page->selection = selection;
	page->built_width = page->canvas->width;
	page->rows.len = page->cursor = 0;
	op_arena_deinit(&page->arena);
	const int result = require_samples(page, &problem) ?: page->type->build(page, &problem);

	if (result == -ENOMEM)
		return op_fail_memory(err);
	page->problem = (struct op_error){ 0 };
	if (result < 0) {
		page->problem = problem;
		page->rows.len = 0;
	} else if (!page->rows.len && page->search[0]) {
		op_error_set(&page->problem, 0, "nothing matches \"%s\"", page->search);
		op_error_set_hint(&page->problem, "Esc clears the search.");
	}
	if (page->type->orders && page->rows.len)
		qsort_r(page->rows.items, page->rows.len, sizeof(struct row), compare_rows, page);
	page->longest_bar = find_longest_bar(page);
	place_cursor(page, previous);
	return 0;
}

/* ---- Keys ---- */

const struct row *page_current(const struct page *page)
{
	const struct row *row =
		page->cursor < page->rows.len ? &page->rows.items[page->cursor] : NULL;

	return row && !row->is_label ? row : NULL;
}

void page_set_cursor(struct page *page, size_t index)
{
	page->cursor = index;
	page->cursor_key = page->rows.items[index].key;
}

static size_t shown_row_count(const struct page *page)
{
	return (size_t)OP_MAX(page->line_count - (page->type->draw_heading ? 1 : 0), 1);
}

static void move_by(struct page *page, size_t distance, int step)
{
	const bool has_cursor = page_current(page);
	size_t at = has_cursor ? page->cursor : page->first_shown;

	if (!page->rows.len)
		return;
	at = OP_MIN(at, page->rows.len - 1);
	at = step < 0 ? at - OP_MIN(distance, at) : at + OP_MIN(distance, page->rows.len - 1 - at);
	if (has_cursor)
		page_set_cursor(page, nearest_selectable(page, at, step));
	else
		page->first_shown = at;
}

bool page_take_motion(struct page *page, int key)
{
	if (key == PRESS_UP || key == PRESS_DOWN)
		move_by(page, 1, key == PRESS_UP ? -1 : 1);
	else if (key == PRESS_PAGE_UP || key == PRESS_PAGE_DOWN)
		move_by(page, shown_row_count(page), key == PRESS_PAGE_UP ? -1 : 1);
	else if (key == PRESS_HOME || key == PRESS_END)
		move_by(page, SIZE_MAX, key == PRESS_HOME ? -1 : 1);
	else
		return false;
	/* At the top of a table, the cursor is on whatever row comes first. */
	if (page->type->orders && !page->cursor)
		page->cursor_key = 0;
	return true;
}

void page_find_match(struct page *page, int step)
{
	const size_t count = page->rows.len;
	size_t at = page->type->is_text ? page->first_shown : page->cursor;

	for (size_t tried = 0; tried < count; tried++) {
		at = (at + (step > 0 ? 1 : count - 1)) % count;
		if (page->search[0] ? !row_matches(page, &page->rows.items[at]) :
				      !page->rows.items[at].total.count)
			continue;
		if (page->type->is_text)
			page->first_shown = at;
		else if (page->rows.items[at].is_label)
			continue;
		else
			page_set_cursor(page, at);
		return;
	}
}

void page_next_order(struct page *page)
{
	unsigned int orders = page->type->orders;

	if (!page->selection->has_stacks)
		orders &= ~(1U << ORDER_TOTAL);
	while (orders) {
		page->order = (page->order + 1) % NO_ORDER;
		if (orders & 1U << page->order)
			break;
	}
	page->cursor_key = 0;
}

void page_reverse_order(struct page *page)
{
	page->reversed = !page->reversed;
	page->cursor_key = 0;
}

/* ---- Drawing ---- */

static void scroll_to_cursor(struct page *page)
{
	const size_t shown = shown_row_count(page), margin = OP_MIN(SCROLL_MARGIN, shown / 3);
	const size_t cursor = page->cursor, count = page->rows.len;

	if (page_current(page)) {
		/* A cursor that has jumped out of sight comes back in the middle. */
		if (cursor + margin < page->first_shown ||
		    cursor > page->first_shown + shown + margin)
			page->first_shown = cursor - OP_MIN(cursor, shown / 2);
		page->first_shown = OP_MIN(page->first_shown, cursor - OP_MIN(cursor, margin));
		if (cursor + margin >= page->first_shown + shown)
			page->first_shown = cursor + margin + 1 - shown;
	}
	page->first_shown = OP_MIN(page->first_shown, count - OP_MIN(count, shown));
}

/* Returns the line after the last one that it has used. */
static int draw_paragraph(const struct page *page, int y, enum style style, const char *text)
{
	OP_AUTO_FREE char *shown = strdup(canvas_escape(page->canvas, text));

	for (char *rest = shown; rest && *rest && y < page->top_line + page->line_count; y++) {
		struct pen pen = canvas_pen(page->canvas, y);
		const size_t len = first_line_bytes(rest, pen_room(&pen) - 4);

		pen_printf(&pen, style, "  %.*s", (int)len, rest);
		rest += len + (rest[len] == ' ');
	}
	return y;
}

static void draw_rows(struct page *page, bool with_cursor)
{
	int y = page->top_line;

	if (page->type->draw_heading) {
		struct pen pen = canvas_pen(page->canvas, y++);

		pen_paint(pen, STYLE_HEADING);
		page->type->draw_heading(page, &pen);
	}
	scroll_to_cursor(page);
	for (size_t i = page->first_shown;
	     i < page->rows.len && y < page->top_line + page->line_count; i++, y++) {
		const struct row *row = &page->rows.items[i];
		struct pen pen = canvas_pen(page->canvas, y);

		pen.x++;
		if (row->is_label)
			pen_write_within(&pen, name_style(page, row), pen_room(&pen), row->name);
		else
			page->type->draw_row(page, row, &pen);
		if (!with_cursor || row != page_current(page))
			continue;
		/* The mark shows the cursor on a terminal that has no reverse video. */
		pen = canvas_pen(page->canvas, y);
		pen_highlight(pen);
		pen_write(&pen, STYLE_CURSOR, ">");
	}
}

void page_draw(struct page *page, bool with_cursor)
{
	if (page->problem.message[0]) {
		const int y = draw_paragraph(page, page->top_line + 1, STYLE_STRONG,
					     page->problem.message);

		draw_paragraph(page, y, STYLE_PLAIN, page->problem.hint);
	} else if (page->type->draw) {
		page->type->draw(page);
	} else {
		draw_rows(page, with_cursor);
	}
}

void page_describe(const struct page *page, struct pen *pen)
{
	const struct row *row = page_current(page);

	if (row && page->type->describe)
		page->type->describe(page, row, pen);
	else if (row)
		draw_name_and_place(row, pen);
}
