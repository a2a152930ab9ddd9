// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A shard that comes back empty has lost its windows along with their samples, so no total shows
 * it. Numbered marks are therefore spread over all the shards, and counted before each report.
 */
#pragma once

#include "libread/fleet/http.h"

enum op_fleet_marks { OP_MARKS_NONE, OP_MARKS_WHOLE, OP_MARKS_LOST };

/** Spread a new set of marks over the shards that there are now. */
int op_fleet_put_marks(struct op_fleet *fleet, struct op_error *err);
int op_fleet_count_marks(struct op_fleet *fleet, struct op_error *err, enum op_fleet_marks *ret);

/** Fails with EBADMSG if any are lost. */
int op_fleet_check_marks(struct op_fleet *fleet, struct op_error *err);
