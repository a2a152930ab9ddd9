// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the processes that `operf --pid` records: those that were named, and their descendants. */
#pragma once

#include "libmachine/proc.h"

/**
 * Fail unless each of @pids runs, and then append the descendants that they have now. operf itself
 * is left out, and so, with a notice, is a descendant that this user may not sample.
 */
int add_descendants(op_ids *pids, const struct op_notices *notices, struct op_error *err);
