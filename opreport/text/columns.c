// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/text/columns.h"

#include <string.h>

static size_t characters_since(const struct op_buffer *text, size_t start)
{
	size_t count = 0;

	for (size_t i = start; i < text->len; i++)
		count += (text->data[i] & 0xc0) != 0x80;
	return count;
}

/* A cell is padded when the next one opens, so that no line ends in spaces. */
struct op_buffer *open_cell(struct columns *columns, size_t width)
{
	if (columns->cell_width) {
		const size_t used = characters_since(columns->text, columns->cell_start);
		const size_t padding = used < columns->cell_width ? columns->cell_width - used : 1;
		uint8_t *room = op_buffer_reserve(columns->text, padding);

		if (room) {
			memset(room, ' ', padding);
			columns->text->len += padding;
		}
	}
	columns->cell_start = columns->text->len;
	columns->cell_width = width;
	return columns->text;
}

void print_cell(struct columns *columns, size_t width, const char *text)
{
	op_buffer_add(open_cell(columns, width), text, strlen(text));
}

void end_line(struct columns *columns)
{
	op_buffer_add(columns->text, "\n", 1);
	columns->cell_width = 0;
}
