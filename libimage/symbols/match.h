// SPDX-License-Identifier: GPL-2.0-or-later
/* Which symbol covers each of some addresses, in one pass over the symbol tables. */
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

/** Set @ret[i], in addresses, for each address that is in a function. The rest stay as they are. */
int op_match_symbols(const struct op_address_query *query, struct op_error *err,
		     struct op_name *ret);
