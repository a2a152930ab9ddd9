// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns link registers into callers. A link register is stale once its function has called another,
 * so it counts only if the call before it leads to the very function that was sampled.
 */
#pragma once

#include "libimage/binary.h"
#include "libread/firmware/pc_samples.h"

/** Set the `caller` of each of the contexts in @samples whose `link` proves one. */
int op_find_callers(struct op_binary *binary, struct op_error *err, struct op_pc_samples *samples);
