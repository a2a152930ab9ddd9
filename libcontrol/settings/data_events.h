// SPDX-License-Identifier: GPL-2.0-or-later
/* Sets a recording up for --data-addresses, where samples say which data was accessed. */
#pragma once

#include "libcontrol/settings/plan.h"

/** Make @plan record data addresses. Fails if one of its events cannot provide them. */
int op_plan_data_addresses(struct op_plan *plan, struct op_error *err);
