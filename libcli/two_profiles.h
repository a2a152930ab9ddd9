// SPDX-License-Identifier: GPL-2.0-or-later
/* What the commands that take `{ old } { new }` say about the two sides. */
#pragma once

#include "libprofile/compare/pairing.h"

/** "old" and "new". */
extern const char *const op_side_names[OP_SIDES];

/** If @result is a failure, say in its message which @side it is about. Returns @result. */
int op_blame_side(enum op_side side, int result, struct op_error *err);

/**
 * Do the profiles differ in length, where that matters? A recording of one command lasts as long as
 * its work does. Any other holds more work the longer it is, so its times compare only with those
 * of an equally long one.
 */
bool op_have_unequal_lengths(const struct op_profile *old, const struct op_profile *new);

/** Say so on stderr if they do. */
void op_mention_unequal_lengths(const struct op_profile *old, const struct op_profile *new);
