// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcli/two_profiles.h"

#include <math.h>

#include "libcli/messages.h"

const char *const op_side_names[OP_SIDES] = { "old", "new" };

int op_blame_side(enum op_side side, int result, struct op_error *err)
{
	if (result >= 0)
		return result;
	const struct op_error cause = *err;

	op_error_set(err, 0, "the %s profile: %s", op_side_names[side], cause.message);
	return op_hint(err, result, "%s", cause.hint);
}

static bool ends_with_its_work(const struct op_profile *profile)
{
	const char *scope = op_profile_run_label(profile, OP_RUN_SCOPE) ?: "";

	return !profile->has_span && strcmp(scope, "system") != 0 &&
	       !op_profile_run_label(profile, OP_RUN_ATTACHED);
}

static double seconds_of(const struct op_profile *profile)
{
	return (double)profile->duration_ns / OP_NS_PER_SECOND;
}

bool op_have_unequal_lengths(const struct op_profile *old, const struct op_profile *new)
{
	const double tolerance = 0.05;

	return !(ends_with_its_work(old) && ends_with_its_work(new)) &&
	       fabs(seconds_of(new) - seconds_of(old)) > tolerance * seconds_of(old);
}

void op_mention_unequal_lengths(const struct op_profile *old, const struct op_profile *new)
{
	if (op_have_unequal_lengths(old, new))
		op_print_note(
			"The old profile covers %.1f s and the new one %.1f s. Times are not scaled, so they compare only if both did the same work.",
			seconds_of(old), seconds_of(new));
}
