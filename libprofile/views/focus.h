// SPDX-License-Identifier: GPL-2.0-or-later
/* The --focus option, which keeps only the samples taken in or below some functions. */
#pragma once

#include "libprofile/model/profile.h"

/**
 * Remove the samples that are outside `options->focus`, and count them as filtered. This changes
 * the total of every report, so op_profile_load() applies it, once the functions have names.
 */
int op_profile_focus(struct op_profile *profile, const struct op_profile_options *options,
		     struct op_error *err);
