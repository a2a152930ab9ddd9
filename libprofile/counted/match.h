// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Matching counted functions to those of a recorded build. Nothing in the counts can prove that
 * this build ran, but their names, addresses and lines may prove that another did.
 */
#pragma once

#include "libprofile/counted/build.h"
#include "libprofile/counted/image.h"

/** A zeroed one is empty. */
struct op_matching {
	/* One for each of the counted image's functions. */
	OP_ARRAY(struct op_counted_match) matches;
	/* If the counts are of another build, this says how it shows. Otherwise it is "". */
	char difference[300];
};

/** Fill the zeroed @ret, whose `matches` the caller frees. */
int op_match_counted(struct op_profile *profile, const struct op_counted_image *counted,
		     const struct op_build *build, struct op_finder *finder, struct op_error *err,
		     struct op_matching *ret);

static inline void op_matching_deinit(struct op_matching *matching)
{
	op_array_deinit(&matching->matches);
}
