// SPDX-License-Identifier: GPL-2.0-or-later
/* Fetches the number of samples in each window, and in each series of windows that overlap. */
#pragma once

#include "libread/fleet/choice.h"

/**
 * @alone lists the ids of the wanted windows that overlap no other, and @shared the rest, whose
 * `units` are filled in. Fails with EBADMSG if a window has more or fewer samples than were sent
 * with it.
 */
int op_fleet_fetch_totals(struct op_fleet *fleet, const struct op_buffer *alone,
			  const struct op_buffer *shared, struct op_error *err,
			  struct op_fleet_choice *choice);
