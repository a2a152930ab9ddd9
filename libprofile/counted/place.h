// SPDX-License-Identifier: GPL-2.0-or-later
/* The step of op_profile_load() that gives counted code its functions and lines. */
#pragma once

#include "libprofile/model/profile.h"

/**
 * Move every count of counted code to a site (model/sites.h): in the recorded function that it
 * matches, or else in a function of its own. The profile's functions must have been named.
 */
int op_profile_place_counts(struct op_profile *profile, const struct op_profile_options *options,
			    struct op_error *err);
