// SPDX-License-Identifier: GPL-2.0-or-later
/* Naming PLT stubs: a stub leads to a GOT slot, and the slot's relocation leads to a symbol. */
#pragma once

#include "libimage/symbols/match.h"

/** Set @ret[i] to `name@plt` for each address of @query that is in a stub. */
int op_match_plt_stubs(const struct op_address_query *query, struct op_error *err,
		       struct op_name *ret);
