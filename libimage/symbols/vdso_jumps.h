// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Naming the vdso's internal functions. The vdso is stripped, and an exported entry such
 * as clock_gettime is often only a jump to a function without a symbol.
 */
#pragma once

#include "libimage/symbols/match.h"

/**
 * Where @ret[i] has no name yet and the address is in a function that exactly one exported entry
 * jumps to, give it that entry's name. The unwind tables say where such a function ends.
 */
int op_match_vdso_jumps(const struct op_address_query *query, struct op_error *err,
			struct op_name *ret);
