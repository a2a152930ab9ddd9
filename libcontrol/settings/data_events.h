// SPDX-License-Identifier: GPL-2.0-or-later
/* The events whose samples say which data was touched. */
#pragma once

#include "libcontrol/settings/plan.h"

/** Make @plan record data addresses. It fails if one of the events asked for carries none. */
int op_plan_data_addresses(struct op_plan *plan, struct op_error *err);
