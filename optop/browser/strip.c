// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/browser/strip.h"

#include <time.h>

enum { SCALE_WIDTH = 9, WIDEST_BAR = 8, LEAST_HEIGHT = 14, LINES_FOR_EACH_ROW = 12, MOST_ROWS = 4 };

struct strip {
	struct canvas *canvas;
	const struct span_choice *span;
	int top, rows, bar_width;
	size_t first, end; /* the intervals that fit */
	double highest;
};

struct op_short_text format_moment(int64_t time_ns)
{
	const time_t seconds = (time_t)(time_ns / OP_NS_PER_SECOND), now = time(NULL);
	struct tm then = { 0 }, today = { 0 };
	struct op_short_text text = { "" };

	localtime_r(&seconds, &then);
	localtime_r(&now, &today);
	strftime(text.text, sizeof(text.text),
		 then.tm_year == today.tm_year && then.tm_yday == today.tm_yday ? "%T" : "%F %T",
		 &then);
	return text;
}

/*
 * Was nothing recorded for a while before this interval? That time must not look idle, or absent.
 */
static bool follows_gap(const struct strip *strip, size_t index)
{
	const struct interval *at = &strip->span->timeline.items[index];

	return index && (double)at->start - (double)at[-1].end >= OP_NS_PER_SECOND;
}

static int columns_for(const struct strip *strip, size_t index)
{
	return strip->bar_width + follows_gap(strip, index);
}

/* As many as fit of the newest intervals are shown, unless that would hide the selected span. */
static void lay_out(struct strip *strip)
{
	const struct span_choice *span = strip->span;
	const int room = strip->canvas->width - SCALE_WIDTH - 1, count = (int)span->timeline.len;
	int used = 0;

	for (size_t i = 0; i < span->timeline.len; i++)
		used += follows_gap(strip, i);
	strip->bar_width = span->is_live ? 1 : OP_MAX(OP_MIN((room - used) / count, WIDEST_BAR), 1);
	used = 0;
	strip->first = strip->end = span->timeline.len;
	while (strip->first && used + columns_for(strip, strip->first - 1) <= room)
		used += columns_for(strip, --strip->first);
	while (strip->first > span->first && strip->end > span->last + 1) {
		strip->first--;
		strip->end--;
	}
	for (size_t i = strip->first; i < strip->end; i++)
		strip->highest = OP_MAX(strip->highest, span->timeline.items[i].load);
}

static void draw_scale(const struct strip *strip, const struct selection *selection)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T" };
	struct pen top = canvas_pen(strip->canvas, strip->top);
	struct pen below = canvas_pen(strip->canvas, strip->top + strip->rows - 1);
	const bool is_time = selection_measures_time(selection);
	double value = strip->highest * (is_time ? 1 : OP_NS_PER_SECOND);
	size_t prefix = 0;
	char text[32];

	for (; value >= 1000 && prefix + 1 < OP_COUNT_OF(prefixes); prefix++)
		value /= 1000;
	snprintf(text, sizeof(text), "%.*f%s", value < 10 ? 2 : 0, value, prefixes[prefix]);
	top.end = OP_MIN(top.end, SCALE_WIDTH);
	pen_printf(&top, STYLE_FAINT, "%*s", SCALE_WIDTH - 1, text);
	if (strip->rows > 1)
		pen_printf(&below, STYLE_FAINT, "%*s", SCALE_WIDTH - 1,
			   !is_time			   ? "per s" :
			   selection_is_waiting(selection) ? "threads" :
							     "CPUs");
}

static void draw_bar_row(const struct strip *strip, int row)
{
	static const char *const blocks[] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const plain[] = { " ", "_", "_", ".", ".", ":", ":", "#", "#" };
	const struct span_choice *span = strip->span;
	struct pen pen = canvas_pen(strip->canvas, strip->top + strip->rows - 1 - row);

	pen.x = SCALE_WIDTH;
	for (size_t i = strip->first; i < strip->end; i++) {
		const double load = span->timeline.items[i].load;
		/*
		 * An interval in which nothing ran still gets the lowest bar, as the strip's floor.
		 */
		const int eighths =
			load > 0 ? (int)(load / strip->highest * strip->rows * 8 + 0.5) : 0;
		const int here = OP_MAX(OP_MIN(eighths - 8 * row, 8), row ? 0 : 1);

		if (follows_gap(strip, i))
			pen_write(&pen, STYLE_FAINT, pen_symbol(&pen, "┊", "|"));
		for (int x = 0; x < strip->bar_width; x++)
			pen_write(&pen,
				  i >= span->first && i <= span->last ? STYLE_BAR : STYLE_FAINT,
				  pen_symbol(&pen, blocks[here], plain[here]));
	}
}

/* The times of the strip's two ends are written where the mark leaves room for them. */
static void draw_axis(const struct strip *strip)
{
	const struct span_choice *span = strip->span;
	const struct op_short_text start = format_moment(span->timeline.items[strip->first].start);
	const struct op_short_text end = format_moment(span->timeline.items[strip->end - 1].end);
	struct pen pen = canvas_pen(strip->canvas, strip->top + strip->rows), label = pen;
	int mark_start = pen.end, mark_end = 0;

	pen.x = label.x = SCALE_WIDTH;
	for (size_t i = strip->first; i < strip->end; i++) {
		pen.x += follows_gap(strip, i);
		if (span->is_whole || i < span->first || i > span->last) {
			pen.x += strip->bar_width;
			continue;
		}
		mark_start = OP_MIN(mark_start, pen.x);
		for (int x = 0; x < strip->bar_width; x++)
			pen_write(&pen, STYLE_KEY, pen_symbol(&pen, "━", "^"));
		mark_end = pen.x;
	}
	if (label.x + (int)strlen(start.text) < mark_start)
		pen_write(&label, STYLE_FAINT, start.text);
	const int x = pen.x - (int)strlen(end.text);

	if (x > label.x && x > mark_end) {
		label.x = x;
		pen_write(&label, STYLE_FAINT, end.text);
	}
}

int draw_strip(struct canvas *canvas, int y, const struct span_choice *span,
	       const struct selection *selection)
{
	struct strip strip = { canvas, span, y,
			       .rows = OP_MIN(canvas->height / LINES_FOR_EACH_ROW, MOST_ROWS) };

	if (canvas->height < LEAST_HEIGHT || (!span->is_live && span->timeline.len < 2))
		return 0;
	if (span->timeline.len)
		lay_out(&strip);
	if (strip.first < strip.end) {
		draw_scale(&strip, selection);
		for (int row = 0; row < strip.rows; row++)
			draw_bar_row(&strip, row);
		draw_axis(&strip);
	}
	return strip.rows + 1;
}
