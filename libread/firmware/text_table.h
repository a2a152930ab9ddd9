// SPDX-License-Identifier: GPL-2.0-or-later
/* Splits text, as people and spreadsheets save it, into rows and cells. */
#pragma once

#include "libutil/array.h"
#include "libutil/buffer.h"
#include "libutil/error.h"

/**
 * Fill the empty @text from the bytes of the file called @name: as UTF-8 with LF line ends, plain
 * spaces and quotes, no byte order mark or colour codes, and a NUL at the end. @data may be in
 * UTF-8, UTF-16 or an 8-bit encoding. Fails with EILSEQ if it is not text.
 */
int op_text_read(const void *data, size_t len, const char *name, struct op_error *err,
		 struct op_buffer *text);

/**
 * Reads rows one by one. Start it as `{ .rest = text }`, with text from op_text_read() that
 * outlives the reader.
 */
struct op_table_reader {
	const char *rest;
	bool reads_comments; /* read a line that starts with # as a row */
	size_t line; /* of the current row, from 1 */
	char delimiter; /* of the current row; a space stands for any run of blanks */
	OP_ARRAY(char *) cells; /* trimmed and unquoted; valid until the next row */
	uint64_t keyed; /* a bit for each cell that follows `WORD=` or `WORD:` */
	struct op_buffer storage;
	bool failed; /* memory ran out */
};

void op_table_reader_deinit(struct op_table_reader *reader);

/** Go to the next row that holds more than blanks and a comment. False at the end. */
bool op_table_next_row(struct op_table_reader *reader);

/** Take the empty cells out of the current row. */
void op_table_drop_empty_cells(struct op_table_reader *reader);

/** The word before a cell, as in `task=3`; or "". */
const char *op_table_key(const struct op_table_reader *reader, size_t column);

/** A cell of the current row; "" past its end. */
static inline const char *op_table_cell(const struct op_table_reader *reader, size_t column)
{
	return column < reader->cells.len ? reader->cells.items[column] : "";
}
