// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Making two profiles comparable after the symbol filters have been through each alone. A function
 * that is new, or gone, is no error but the very change that a comparison looks for.
 */
#pragma once

#include "libprofile/compare/pairing.h"

/** Did a symbol filter take any sample out of @profile? */
bool op_profile_was_filtered_by_symbol(const struct op_profile *profile);

/**
 * Where the filters left an event's samples on one side only, give the other side an empty class
 * for it. Call this before making tables. Fails with EINVAL if a filter's name is a function on one
 * side and a glob on the other.
 */
int op_align_sides(struct op_profile *const sides[OP_SIDES], const struct op_notices *notices,
		   struct op_error *err);
