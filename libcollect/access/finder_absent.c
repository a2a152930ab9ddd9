// SPDX-License-Identifier: GPL-2.0-or-later
/* This file takes the place of the folder in a build without Zydis. */
#include "libcollect/access/finder.h"

int op_access_finder_create(const struct op_event_spec *timer, struct op_error *err,
			    OP_UNUSED struct op_access_finder **ret)
{
	return op_hint(
		err,
		op_fail(err, EOPNOTSUPP, "this build cannot find data addresses for %s",
			timer->name),
		"That takes a full build for x86-64, with Zydis (libzydis-dev). PAGE_FAULTS works in every build.");
}
