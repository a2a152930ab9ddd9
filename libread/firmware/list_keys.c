// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/firmware/list_keys.h"

#include <stdio.h>

enum op_column_role op_list_key_role(const struct op_table_reader *row, size_t column)
{
	const char *key = op_table_key(row, column);
	const enum op_column_role role = op_list_title_role(key);

	/*
	 * A compound key is not taken for a column to ignore: `control_task: 1200` may be a
	 * function and its count.
	 */
	return role != OP_COLUMN_OTHER || op_list_is_one_word(key) ? role : OP_COLUMN_UNKNOWN;
}

static void vote_for_unknown(struct op_list_key_votes *votes, const char *key)
{
	if (!votes->lead)
		snprintf(votes->unknown, sizeof(votes->unknown), "%s", key);
	if (strncmp(votes->unknown, key, sizeof(votes->unknown) - 1) == 0)
		votes->lead++;
	else
		votes->lead--;
}

void op_list_keys_note(struct op_list_keys *keys, const struct op_table_reader *row)
{
	for (size_t i = 1; i < OP_MIN(row->cells.len, OP_LIST_COLUMNS); i++) {
		struct op_list_key_votes *votes = &keys->columns[i];
		const enum op_column_role role = op_list_key_role(row, i);
		const char *before = op_table_cell(row, i - 1);

		if (role != OP_COLUMN_UNKNOWN)
			votes->by_role[role]++;
		else if (*op_table_key(row, i))
			vote_for_unknown(votes, before);
		else if (row->delimiter == ' ' && op_list_is_one_word(before))
			votes->bare += op_list_title_role(before) == OP_COLUMN_OTHER;
	}
	keys->rows++;
}

void op_list_keys_apply(const struct op_list_keys *keys, struct op_list_heading *heading)
{
	const size_t half = keys->rows / 2;

	for (size_t i = 0; i < OP_LIST_COLUMNS; i++) {
		const struct op_list_key_votes *votes = &keys->columns[i];
		const size_t other = votes->by_role[OP_COLUMN_OTHER];

		for (enum op_column_role role = 0; role <= OP_COLUMN_OTHER; role++) {
			if (votes->by_role[role] > half)
				heading->roles[i] = role;
		}
		heading->addresses_are_keyed |= votes->by_role[OP_COLUMN_ADDRESS] > half;
		heading->ambiguous_columns |= (uint64_t)(votes->bare + votes->lead + other > half)
					      << i;
	}
}
