// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the roles of columns from the keys in a log, as in `task=3 pc=0x100`, when there is no
 * heading.
 */
#pragma once

#include "libread/firmware/list_heading.h"

struct op_list_key_votes {
	size_t by_role[OP_COLUMN_OTHER + 1];
	size_t bare; /* words such as "task" with no = or : after them */
	/*
	 * A running majority vote among the keys of no known meaning: the leading key, and its lead
	 * in rows.
	 */
	char unknown[24];
	size_t lead;
};

/** The keys seen so far in each column. A zeroed struct has seen no row. */
struct op_list_keys {
	size_t rows;
	struct op_list_key_votes columns[OP_LIST_COLUMNS];
};

void op_list_keys_note(struct op_list_keys *keys, const struct op_table_reader *row);
/** Give each column of @heading the role of the key that most rows have there. */
void op_list_keys_apply(const struct op_list_keys *keys, struct op_list_heading *heading);

/** The role that the key before the cell in @column gives to that cell. */
enum op_column_role op_list_key_role(const struct op_table_reader *row, size_t column);
