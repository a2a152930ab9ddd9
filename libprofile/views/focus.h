// SPDX-License-Identifier: GPL-2.0-or-later
/* --focus and --ignore, which choose samples by the functions on their stacks. */
#pragma once

#include "libprofile/model/profile.h"

/**
 * Remove the samples that are outside `options->focus` or inside `options->ignore`, and count them
 * as filtered. This changes the total of every report, so op_profile_load() applies it, once the
 * functions have names. It also fills the profile's `patterns`, for every symbol filter.
 */
int op_profile_focus(struct op_profile *profile, const struct op_profile_options *options,
		     struct op_error *err);
