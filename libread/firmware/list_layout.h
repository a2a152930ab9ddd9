// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Works out, from the whole of an address list, which columns hold the addresses and the counts,
 * and whether the addresses are hex or decimal.
 */
#pragma once

#include "libimage/code_map.h"
#include "libread/firmware/list_heading.h"

#define OP_NO_COLUMN SIZE_MAX

struct op_list_layout {
	/* The caller sets these fields. */
	const char *text, *name;
	const struct op_code_map *code;
	const struct op_notices *notices;
	struct op_error *err;
	/* op_list_layout_find() sets these fields. */
	struct op_list_heading heading;
	size_t comment_width; /* of the comment that serves as the heading, if one does */
	size_t address_column, count_column;
	bool all_addresses; /* every cell is an address, as in a dump of a buffer */
	bool hex; /* read an address as hex if it could be hex or decimal */
	bool counts_are_plain; /* some count shows that the column has no decimal places */
};

/** Fill in @layout. If the list is ambiguous, fail with EINVAL and name a line and the fix. */
int op_list_layout_find(struct op_list_layout *layout);

/** Like op_table_next_row(), but drops the empty cells made by tabs that only align columns. */
bool op_list_next_row(const struct op_list_layout *layout, struct op_table_reader *row);

/** Fail with EINVAL and "NAME:LINE: 'CELL' @problem". */
int op_list_fail(const struct op_list_layout *layout, size_t line, const char *cell,
		 const char *problem, const char *fix);
