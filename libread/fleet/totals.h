// SPDX-License-Identifier: GPL-2.0-or-later
/* How many samples the server has for each window, and for each unit where windows overlap. */
#pragma once

#include "libread/fleet/choice.h"

/**
 * @alone and @shared list the ids of @choice's wanted copies; the shared ones get their `units`.
 * Fails with EBADMSG if one has more or fewer samples than were sent with it.
 */
int op_fleet_fetch_totals(struct op_fleet *fleet, const struct op_buffer *alone,
			  const struct op_buffer *shared, struct op_error *err,
			  struct op_fleet_choice *choice);
