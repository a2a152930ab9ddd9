// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells the user which missing names cost a report the most, and how to get them. */
#pragma once

#include "libprofile/model/profile.h"

/** Post a notice for each of the few images with the most shown samples that have no name. */
int op_profile_explain_missing_names(struct op_profile *profile,
				     const struct op_profile_options *options,
				     struct op_error *err);
