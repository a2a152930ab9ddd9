// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One screen as a grid of characters, which a terminal shows or --batch prints. All text is escaped
 * on its way in, so no name can move the cursor or shift a column.
 */
#pragma once

#include <stdio.h>

#include "libutil/buffer.h"
#include "libutil/error.h"

enum { LEAST_SCREEN_WIDTH = 40, LEAST_SCREEN_HEIGHT = 8 };

/** What some text is. The terminal decides how that looks. */
enum style {
	STYLE_PLAIN,
	STYLE_FAINT,
	STYLE_STRONG,
	STYLE_TITLE,
	STYLE_HEADING,
	STYLE_CURSOR,
	STYLE_CURSOR_BAR,
	STYLE_KEY,
	STYLE_WARM,
	STYLE_HOT,
	STYLE_BAR,
	STYLE_KERNEL,
	STYLE_RUNTIME,
	STYLE_WARNING,
	STYLE_MATCH,
	/* The boxes of a flame graph. Native code has three shades, to tell neighbours apart. */
	STYLE_BOX,
	STYLE_BOX_2,
	STYLE_BOX_3,
	STYLE_BOX_KERNEL,
	STYLE_BOX_RUNTIME,
	STYLE_BOX_GROUP,
	STYLE_BOX_MATCH,
	STYLE_BOX_CURSOR,
	STYLE_COUNT
};

struct canvas_cell {
	char text[5]; /* one character; "" in the right half of a wide one */
	uint8_t style;
};

struct canvas {
	int width, height;
	bool is_utf8; /* otherwise names show every byte beyond ASCII as \xNN */
	bool has_blocks; /* bars and lines may be drawn with Unicode's characters for them */
	bool has_colours;
	struct canvas_cell *cells;
	struct op_buffer shown; /* scratch space */
};

/** Set up @canvas for the locale and $TERM. It has no cells until it is cleared. */
void canvas_init(struct canvas *canvas);
void canvas_deinit(struct canvas *canvas);

/** Make @canvas blank, and of this size. */
int canvas_clear(struct canvas *canvas, int width, int height, struct op_error *err);

static inline struct canvas_cell *canvas_line(const struct canvas *canvas, int y)
{
	return &canvas->cells[(size_t)y * (size_t)canvas->width];
}

/** Print @canvas as plain text, without the blanks that end each line or the screen. */
void canvas_print(const struct canvas *canvas, FILE *out);

/** Return @text as the canvas shows it. The result is valid until anything more is drawn. */
const char *canvas_escape(struct canvas *canvas, const char *text);
int canvas_text_width(struct canvas *canvas, const char *text);

/** How many bytes of @shown, a result of canvas_escape(), fit in @columns. */
size_t fitting_bytes(const char *shown, int columns);

/** A pen writes along one line, from `x` up to `end`. Whatever does not fit is left out. */
struct pen {
	struct canvas *canvas;
	int y, x, end;
};

/** A pen for the whole of line @y. If the canvas has no such line, the pen has no room. */
struct pen canvas_pen(struct canvas *canvas, int y);

static inline int pen_room(const struct pen *pen)
{
	return OP_MAX(pen->end - pen->x, 0);
}

/** Choose between a symbol and its stand-in of ASCII. */
static inline const char *pen_symbol(const struct pen *pen, const char *fancy, const char *plain)
{
	return pen->canvas->has_blocks ? fancy : plain;
}

void pen_write(struct pen *pen, enum style style, const char *text);
void pen_printf(struct pen *pen, enum style style, const char *format, ...) OP_PRINTF(3);

/** Write @text in at most @width columns. A longer one loses its middle, and keeps both ends. */
void pen_write_within(struct pen *pen, enum style style, int width, const char *text);
/** The same, but move on by exactly @width columns. */
void pen_field(struct pen *pen, enum style style, int width, const char *text);

/** Write @text at the end of the pen's room, which then stops before it. */
void pen_write_last(struct pen *pen, enum style style, const char *text);

/** Fill @percent of the next @width columns with a bar. */
void pen_bar(struct pen *pen, enum style style, int width, double percent);

/** Give @style to all of the pen's room. */
void pen_paint(struct pen pen, enum style style);
/** Show all of the pen's room as being under the cursor. */
void pen_highlight(struct pen pen);
