// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finding the symbol that covers each of many addresses. The symbol tables are streamed, so memory
 * grows with the number of addresses and not with the number of symbols.
 */
#pragma once

#include "libimage/binary.h"

struct op_address_query {
	struct op_binary *binary;
	const char *root;
	const uint64_t *addresses; /* sorted; in a relocatable file, offsets in .text */
	size_t count;
	struct op_arena *arena; /* for the names */
	bool ifuncs_only;
	bool source_files; /* name each symbol's source file in place of the symbol */
};

/**
 * For each address i of @query that is in a function, set @ret[i] to the function's name and range
 * of addresses. The other elements are not changed.
 */
int op_match_symbols(const struct op_address_query *query, struct op_error *err,
		     struct op_name *ret);

/**
 * @ranges[i] holds address i of @query, which no symbol names; or it has no name, and is ignored.
 * Shorten each range to the space between the symbols on either side of its address.
 */
int op_clip_to_symbols(const struct op_address_query *query, struct op_error *err,
		       struct op_name *ranges);
