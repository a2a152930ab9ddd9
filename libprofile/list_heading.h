// SPDX-License-Identifier: GPL-2.0-or-later
/* What the heading of an address list says about its columns. */
#pragma once

#include "libprofile/text_table.h"

enum { OP_LIST_COLUMNS = 64 }; /* further ones are ignored */

enum op_column_role { OP_COLUMN_UNKNOWN, OP_COLUMN_ADDRESS, OP_COLUMN_COUNT, OP_COLUMN_OTHER };

/** A zeroed one says nothing. */
struct op_list_heading {
	size_t line, width;
	enum op_column_role roles[OP_LIST_COLUMNS];
	uint64_t doubtful; /* a bit for each column whose key may or may not mean a count */
	unsigned base; /* 16 or 10 if the addresses' title gives it, else 0 */
};

/** Read the current row as a heading. False if it has a number, or names no address or count. */
bool op_list_heading_read(const struct op_table_reader *row, struct op_list_heading *ret);

/** The keys that every row so far has had before the same column. Zeroed, it has seen none. */
struct op_list_keys {
	size_t rows;
	char words[OP_LIST_COLUMNS][24];
};

void op_list_keys_note(struct op_list_keys *keys, const struct op_table_reader *row);
/** Let the keys stand for titles. */
void op_list_keys_apply(const struct op_list_keys *keys, struct op_list_heading *heading);

/** Is the current row a sum of those above it? */
bool op_list_row_is_total(const struct op_table_reader *row);
