// SPDX-License-Identifier: GPL-2.0-or-later
/* Working out, from the whole of an address list, which columns hold what and in which base. */
#pragma once

#include "libimage/code_map.h"
#include "libread/firmware/list_heading.h"

#define OP_NO_COLUMN SIZE_MAX

struct op_list_layout {
	/* Given. */
	const char *text, *name;
	const struct op_code_map *code;
	const struct op_notices *notices;
	struct op_error *err;
	/* Found. */
	struct op_list_heading heading;
	size_t address_column, count_column;
	bool all_addresses; /* every cell is one, as in a dump of a buffer */
	bool hex; /* for the addresses that could be either */
	bool counts_are_plain; /* some count shows that the column has no decimal places */
};

/** EINVAL, naming a line and the fix, where the evidence leaves a choice. */
int op_list_layout_find(struct op_list_layout *layout);

/** As op_table_next_row(), with the tabs that only line things up taken out. */
bool op_list_next_row(const struct op_list_layout *layout, struct op_table_reader *row);

/** Fail with EINVAL and "NAME:LINE: 'CELL' @problem". */
int op_list_fail(const struct op_list_layout *layout, size_t line, const char *cell,
		 const char *problem, const char *fix);
