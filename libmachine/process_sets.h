// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the processes to sample when the scope is neither a command nor the whole system. */
#pragma once

#include "libmachine/proc.h"

/**
 * Fail unless each of @pids runs, and then append the descendants that they have now. The caller
 * is left out, and so, with a notice, is a descendant that this user may not sample.
 */
int op_add_descendants(op_ids *pids, const struct op_notices *notices, struct op_error *err);

/** Append to @pids the processes of this user that the kernel lets the user sample. */
int op_list_own_processes(struct op_error *err, op_ids *pids);
