// SPDX-License-Identifier: GPL-2.0-or-later
/* Reading inputs into the model that every report is made from. */
#pragma once

#include "libprofile/model/profile.h"

/**
 * Read the @count @inputs into a new profile, and give its functions their names. A profile with no
 * samples is not an error. Release *@ret with op_profile_destroy().
 */
int op_profile_load(struct op_input *const *inputs, size_t count,
		    const struct op_profile_options *given, struct op_error *err,
		    struct op_profile **ret);
