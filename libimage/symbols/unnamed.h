// SPDX-License-Identifier: GPL-2.0-or-later
/* Functions whose symbols were stripped. The unwind table still says where each begins and ends. */
#pragma once

#include "libimage/symbols/match.h"

/**
 * For each address i of @query that has no function in @ret[i] yet, set that to the range of its
 * function, with the name "". No such range overlaps a symbol.
 */
int op_match_unnamed_functions(const struct op_address_query *query, struct op_error *err,
			       struct op_name *ret);
