// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the heading row of an address list, which says what each column holds. */
#pragma once

#include "libread/firmware/text_table.h"

enum { OP_LIST_COLUMNS = 64 }; /* columns beyond this many are ignored */

enum op_column_role { OP_COLUMN_UNKNOWN, OP_COLUMN_ADDRESS, OP_COLUMN_COUNT, OP_COLUMN_OTHER };

/** What a column with the role OP_COLUMN_OTHER says about each sample. */
enum op_list_context { OP_CONTEXT_NONE, OP_CONTEXT_TASK, OP_CONTEXT_LINK };

/** The meaning of a list's columns. A zeroed struct stands for a list with no heading. */
struct op_list_heading {
	size_t line, width;
	enum op_column_role roles[OP_LIST_COLUMNS];
	enum op_list_context contexts[OP_LIST_COLUMNS];
	uint64_t
		ambiguous_columns; /* a bit for each column whose key may or may not mean a count */
	bool addresses_are_keyed; /* as in `pc=0x100` */
	unsigned base; /* 16 or 10 if the addresses' title gives it, else 0 */
};

/** Read the current row as a heading. False if it has a number, or names no address or count. */
bool op_list_heading_read(const struct op_table_reader *row, struct op_list_heading *ret);

enum op_column_role op_list_title_role(const char *title);
enum op_list_context op_list_title_context(const char *title);
/** Is @text a single word of letters only? A camelCase name counts as several words. */
bool op_list_is_one_word(const char *text);

/**
 * Like op_list_heading_read(), for a row that was a comment. A comment may be prose, so every cell
 * must be a known column title.
 */
bool op_list_heading_read_comment(const struct op_table_reader *row, struct op_list_heading *ret);

/** Is the current row a sum of those above it? */
bool op_list_row_is_total(const struct op_table_reader *row);
