// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/screen/canvas.h"

#include <langinfo.h>
#include <stdarg.h>
#include <wchar.h>

#include "libutil/cleanup.h"
#include "libutil/escape.h"
#include "libutil/text.h"

struct character {
	size_t bytes;
	int columns; /* 0 or less if it takes no cell of its own, or the locale does not know it */
};

void canvas_init(struct canvas *canvas)
{
	const char *terminal = getenv("TERM") ?: "";

	*canvas = (struct canvas){ .is_utf8 = !strcmp(nl_langinfo(CODESET), "UTF-8") };
	/* Serial terminals and the console's fonts lack the partial blocks. */
	canvas->has_blocks = canvas->is_utf8 && !op_skip_prefix(terminal, "vt") &&
			     !op_skip_prefix(terminal, "linux");
}

void canvas_deinit(struct canvas *canvas)
{
	free(OP_TAKE(canvas->cells));
	op_buffer_deinit(&canvas->shown);
}

int canvas_clear(struct canvas *canvas, int width, int height, struct op_error *err)
{
	const size_t count = (size_t)width * (size_t)height;
	struct canvas_cell *cells = reallocarray(canvas->cells, count + 1, sizeof(*cells));

	if (!cells)
		return op_fail_memory(err);
	for (size_t i = 0; i < count; i++)
		cells[i] = (struct canvas_cell){ " ", STYLE_PLAIN };
	canvas->cells = cells;
	canvas->width = width;
	canvas->height = height;
	return 0;
}

static int used_columns(const struct canvas *canvas, int y)
{
	int columns = canvas->width;

	while (columns && canvas_line(canvas, y)[columns - 1].text[0] == ' ')
		columns--;
	return columns;
}

void canvas_print(const struct canvas *canvas, FILE *out)
{
	int lines = canvas->height;

	while (lines && !used_columns(canvas, lines - 1))
		lines--;
	for (int y = 0; y < lines; y++) {
		for (int x = 0, end = used_columns(canvas, y); x < end; x++)
			fputs(canvas_line(canvas, y)[x].text, out);
		fputc('\n', out);
	}
}

static struct character first_character(const char *text)
{
	mbstate_t state = { 0 };
	wchar_t wide;

	if ((uint8_t)*text < 0x80)
		return (struct character){ 1, 1 };
	const size_t bytes = mbrtowc(&wide, text, strnlen(text, 4), &state);

	return bytes > 4 ? (struct character){ 1, 0 } : (struct character){ bytes, wcwidth(wide) };
}

const char *canvas_escape(struct canvas *canvas, const char *text)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer safe = { 0 };

	op_escape_text(&safe, text);
	canvas->shown.len = 0;
	for (const char *at = op_buffer_text(&safe); *at;) {
		const struct character character = first_character(at);

		if ((uint8_t)*at >= 0x80 && (!canvas->is_utf8 || character.columns <= 0)) {
			op_buffer_printf(&canvas->shown, "\\x%02x", (uint8_t)*at++);
		} else {
			op_buffer_add(&canvas->shown, at, character.bytes);
			at += character.bytes;
		}
	}
	return op_buffer_text(&canvas->shown);
}

static int columns_of(const char *shown)
{
	int columns = 0;

	for (struct character next; *shown; shown += next.bytes) {
		next = first_character(shown);
		columns += next.columns;
	}
	return columns;
}

int canvas_text_width(struct canvas *canvas, const char *text)
{
	return columns_of(canvas_escape(canvas, text));
}

size_t fitting_bytes(const char *shown, int columns)
{
	size_t bytes = 0;

	while (shown[bytes]) {
		const struct character next = first_character(shown + bytes);

		if (next.columns > columns)
			break;
		columns -= next.columns;
		bytes += next.bytes;
	}
	return bytes;
}

struct pen canvas_pen(struct canvas *canvas, int y)
{
	return (struct pen){ canvas, y, 0, y >= 0 && y < canvas->height ? canvas->width : 0 };
}

/* Write as much of @shown, which is escaped, as fits in @columns. */
static void put(struct pen *pen, enum style style, const char *shown, int columns)
{
	const char *end = shown + fitting_bytes(shown, OP_MIN(columns, pen_room(pen)));

	for (struct character next; shown < end; shown += next.bytes) {
		struct canvas_cell *cell = &canvas_line(pen->canvas, pen->y)[pen->x];

		next = first_character(shown);
		for (int i = 0; i < next.columns; i++)
			cell[i] = (struct canvas_cell){ .style = (uint8_t)style };
		memcpy(cell->text, shown, next.bytes);
		pen->x += next.columns;
	}
}

void pen_write(struct pen *pen, enum style style, const char *text)
{
	put(pen, style, canvas_escape(pen->canvas, text), pen_room(pen));
}

void pen_printf(struct pen *pen, enum style style, const char *format, ...)
{
	OP_AUTO_FREE char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	pen_write(pen, style, text ?: "");
}

void pen_write_within(struct pen *pen, enum style style, int width, const char *text)
{
	/* In fewer columns than this, two ends say less than a start does. */
	enum { LEAST_FOR_BOTH_ENDS = 16 };
	const char *shown = canvas_escape(pen->canvas, text), *gap = pen_symbol(pen, "…", "~");
	const int columns = columns_of(shown);

	width = OP_MIN(width, pen_room(pen));
	if (columns <= width || width < 2) {
		put(pen, style, shown, width);
		return;
	}
	const int end = pen->x + width, tail = width < LEAST_FOR_BOTH_ENDS ? 0 : width * 2 / 5;
	const char *rest = shown + fitting_bytes(shown, columns - tail);

	put(pen, style, shown, width - tail - 1);
	put(pen, style, gap, 1);
	if (columns_of(rest) > end - pen->x)
		rest += first_character(rest).bytes;
	put(pen, style, rest, end - pen->x);
}

void pen_field(struct pen *pen, enum style style, int width, const char *text)
{
	const int end = pen->x + OP_MAX(width, 0);

	pen_write_within(pen, style, width, text);
	pen->x = end;
}

void pen_write_last(struct pen *pen, enum style style, const char *text)
{
	struct pen last = *pen;

	pen->end -= OP_MIN(canvas_text_width(pen->canvas, text), pen_room(pen));
	last.x = pen->end;
	pen_write(&last, style, text);
}

void pen_bar(struct pen *pen, enum style style, int width, double percent)
{
	static const char *const blocks[] = { " ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };
	int eighths = (int)(OP_MIN(percent, 100) * width * 8 / 100 + 0.5);

	for (int i = 0; i < width; i++) {
		const int here = OP_MIN(eighths, 8);

		put(pen, style, pen_symbol(pen, blocks[here], here >= 4 ? "#" : " "), 1);
		eighths -= here;
	}
}

void pen_paint(struct pen pen, enum style style)
{
	for (; pen.x < pen.end; pen.x++)
		canvas_line(pen.canvas, pen.y)[pen.x].style = (uint8_t)style;
}

/* A bar is drawn in the colour of text, so under the cursor's own colours it would be a hole. */
void pen_highlight(struct pen pen)
{
	for (; pen.x < pen.end; pen.x++) {
		struct canvas_cell *cell = &canvas_line(pen.canvas, pen.y)[pen.x];

		cell->style = cell->style == STYLE_BAR ? STYLE_CURSOR_BAR : STYLE_CURSOR;
	}
}
