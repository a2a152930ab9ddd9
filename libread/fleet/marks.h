// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Detects a shard that has lost its data. Such a shard loses its windows along with their samples,
 * so the totals still agree. Numbered rows, called marks, are therefore spread over all the shards
 * and counted before each report.
 */
#pragma once

#include "libread/fleet/http.h"

enum op_fleet_marks { OP_MARKS_NONE, OP_MARKS_WHOLE, OP_MARKS_LOST };

/** Spread a new set of marks over the shards that there are now. */
int op_fleet_put_marks(struct op_fleet *fleet, struct op_error *err);
int op_fleet_count_marks(struct op_fleet *fleet, struct op_error *err, enum op_fleet_marks *ret);

/** Fail with EBADMSG if any mark is missing. */
int op_fleet_check_marks(struct op_fleet *fleet, struct op_error *err);
