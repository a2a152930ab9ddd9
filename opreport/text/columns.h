// SPDX-License-Identifier: GPL-2.0-or-later
/* Lines of left-aligned cells. A cell that is too long pushes the rest of its line along. */
#pragma once

#include "libutil/buffer.h"

/** Set `text`, and leave the rest zeroed. */
struct columns {
	struct op_buffer *text;
	size_t cell_start; /* where the open cell began in `text` */
	size_t cell_width; /* 0 at the start of a line */
};

/** Start the next cell, and return the buffer to write its content to. */
struct op_buffer *open_cell(struct columns *columns, size_t width);

/** Print a cell whose @text needs no escaping. */
void print_cell(struct columns *columns, size_t width, const char *text);

void end_line(struct columns *columns);
