// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the data that a timer's samples were stalled on, by decoding x86-64 code. */
#pragma once

#include "libcollect/access.h"
#include "libmachine/event.h"

/**
 * Fails if this build has no decoder, or if the samples of @timer do not land directly after a
 * stalled instruction on this machine. Release *@ret with its `destroy`.
 */
int op_access_finder_create(const struct op_event_spec *timer, struct op_error *err,
			    struct op_access_finder **ret);
