// SPDX-License-Identifier: GPL-2.0-or-later
/* What /proc says of running processes. */
#pragma once

#include <stdint.h>

#include "libutil/array.h"
#include "libutil/error.h"

typedef OP_ARRAY(uint32_t) op_ids;

/** Append the numbers among the names in @directory. One that is gone has none. */
int op_proc_list(const char *directory, struct op_error *err, op_ids *ids);
int op_proc_list_threads(uint32_t pid, struct op_error *err, op_ids *tids);
