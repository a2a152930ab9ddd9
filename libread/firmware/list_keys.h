// SPDX-License-Identifier: GPL-2.0-or-later
/* The words before the numbers of a log, as in `task=3 pc=0x100`, which do for a heading. */
#pragma once

#include "libread/firmware/list_heading.h"

struct op_list_key_votes {
	size_t by_role[OP_COLUMN_OTHER + 1];
	size_t bare; /* words such as "task" with no = or : after them */
	/* The commonest key of no known meaning, and by how many rows it leads the others. */
	char unknown[24];
	size_t lead;
};

/** Zeroed, it has seen no row. */
struct op_list_keys {
	size_t rows;
	struct op_list_key_votes columns[OP_LIST_COLUMNS];
};

void op_list_keys_note(struct op_list_keys *keys, const struct op_table_reader *row);
/** Let the keys that most rows have stand for titles. */
void op_list_keys_apply(const struct op_list_keys *keys, struct op_list_heading *heading);

/** What the key before a cell says of it. */
enum op_column_role op_list_key_role(const struct op_table_reader *row, size_t column);
