// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Warns of missing capabilities. CAP_PERFMON is enough to sample the whole system, but not to name
 * all the code that is sampled.
 */
#pragma once

#include "libutil/error.h"

/** For each capability that this process lacks, post a notice of what the profile will miss. */
void op_notify_missing_privileges(const struct op_notices *notices);
