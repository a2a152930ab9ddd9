// SPDX-License-Identifier: GPL-2.0-or-later
/* CAP_PERFMON is enough to sample the whole system, but not to name all that is sampled. */
#pragma once

#include "libutil/error.h"

/** Post what each capability that this process lacks will cost. */
void op_notify_missing_privileges(const struct op_notices *notices);
