// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/pages/columns.h"

#include <inttypes.h>

enum { WARM_PERCENT = 5, HOT_PERCENT = 20, LEAST_WIDTH_FOR_BARS = 72 };

enum style style_of_image(const struct op_image_ref *image_ref)
{
	switch (image_ref->image->about.kind) {
	case OP_IMAGE_KERNEL:
	case OP_IMAGE_MODULE:
	case OP_IMAGE_BPF:
		return STYLE_KERNEL;
	case OP_IMAGE_RUNTIME:
		return STYLE_RUNTIME;
	default:
		return STYLE_PLAIN;
	}
}

enum style name_style(const struct page *page, const struct row *row)
{
	return !page->type->orders && page_matches(page, row->name) ? STYLE_MATCH : row->style;
}

static const char *order_mark(const struct page *page, const struct pen *pen, enum order order)
{
	const bool descends = (order <= ORDER_TOTAL) != page->reversed;

	if (!page->type->orders || page->order != order)
		return " ";
	return descends ? pen_symbol(pen, "▾", "v") : pen_symbol(pen, "▴", "^");
}

void draw_right_heading(const struct page *page, struct pen *pen, int width, const char *text,
			enum order order)
{
	pen_printf(pen, STYLE_HEADING, "%*s%s", width, text, order_mark(page, pen, order));
}

void draw_left_heading(const struct page *page, struct pen *pen, int width, const char *text,
		       enum order order)
{
	const int end = pen->x + width + 1;

	pen_printf(pen, STYLE_HEADING, "%s%s", text, order_mark(page, pen, order));
	pen->x = end;
}

const char *count_heading(const struct page *page)
{
	return page->selection->event->is_counted ? "Count" : "Samples";
}

void draw_percent(const struct page *page, struct pen *pen, struct op_tally part)
{
	const double percent = selection_percent(page->selection, part);

	if (!part.count) {
		pen->x += PERCENT_WIDTH + 1;
		return;
	}
	pen_printf(pen,
		   percent >= HOT_PERCENT  ? STYLE_HOT :
		   percent >= WARM_PERCENT ? STYLE_WARM :
					     STYLE_PLAIN,
		   "%*.2f%% ", PERCENT_WIDTH - 1, percent);
}

void draw_count(struct pen *pen, uint64_t count)
{
	static const char prefixes[] = "kMGTPE";
	struct op_short_text text = op_format_count(count);
	double scaled = (double)count / 1000;

	if (strlen(text.text) > COUNT_WIDTH) {
		size_t prefix = 0;

		for (; scaled >= 1000; prefix++)
			scaled /= 1000;
		snprintf(text.text, sizeof(text.text), "%.2f%c", scaled, prefixes[prefix]);
	}
	pen_printf(pen, STYLE_PLAIN, "%*s ", COUNT_WIDTH, count ? text.text : "");
}

static int bar_width(const struct pen *pen)
{
	return pen->canvas->width < LEAST_WIDTH_FOR_BARS ? 0 : OP_MIN(pen->canvas->width / 10, 16);
}

void draw_bar(const struct page *page, struct pen *pen, struct op_tally part)
{
	pen_bar(pen, STYLE_BAR, bar_width(pen), op_tally_percent(part, page->longest_bar));
	pen->x++;
}

void skip_bar(struct pen *pen)
{
	pen->x += bar_width(pen) + 1;
}

static int function_width(const struct pen *pen)
{
	return pen_room(pen) - OP_MIN(pen_room(pen) / 3, 28) - 1;
}

void draw_function(const struct page *page, const struct row *row, struct pen *pen)
{
	pen_field(pen, name_style(page, row), function_width(pen), row->name);
	pen->x++;
	pen_field(pen, STYLE_FAINT, pen_room(pen), op_base_name(row->place ?: ""));
}

void draw_function_headings(const struct page *page, struct pen *pen)
{
	draw_left_heading(page, pen, function_width(pen), "Function", ORDER_NAME);
	draw_left_heading(page, pen, pen_room(pen), "Image", ORDER_PLACE);
}

void draw_name_and_place(const struct row *row, struct pen *pen)
{
	enum { LEAST_FOR_PLACE = 16 };

	pen_write_within(pen, STYLE_PLAIN, pen_room(pen), row->name);
	if (!row->place || pen_room(pen) < LEAST_FOR_PLACE)
		return;
	pen_write(pen, STYLE_FAINT, "  in ");
	pen_write_within(pen, STYLE_FAINT, pen_room(pen), row->place);
}
