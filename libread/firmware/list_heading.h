// SPDX-License-Identifier: GPL-2.0-or-later
/* What the heading of an address list says about its columns. */
#pragma once

#include "libread/firmware/text_table.h"

enum { OP_LIST_COLUMNS = 64 }; /* further ones are ignored */

enum op_column_role { OP_COLUMN_UNKNOWN, OP_COLUMN_ADDRESS, OP_COLUMN_COUNT, OP_COLUMN_OTHER };

/** A zeroed one says nothing. */
struct op_list_heading {
	size_t line, width;
	enum op_column_role roles[OP_LIST_COLUMNS];
	uint64_t doubtful; /* a bit for each column whose key may or may not mean a count */
	bool addresses_are_keyed; /* as in `pc=0x100` */
	unsigned base; /* 16 or 10 if the addresses' title gives it, else 0 */
};

/** Read the current row as a heading. False if it has a number, or names no address or count. */
bool op_list_heading_read(const struct op_table_reader *row, struct op_list_heading *ret);

enum op_column_role op_list_title_role(const char *title);
/** Is it letters alone, and no run of words as in camelCase? */
bool op_list_is_one_word(const char *text);

/** The same as op_list_heading_read(), but for a comment, which may as well be prose. */
bool op_list_heading_read_comment(const struct op_table_reader *row, struct op_list_heading *ret);

/** Is the current row a sum of those above it? */
bool op_list_row_is_total(const struct op_table_reader *row);
