// SPDX-License-Identifier: GPL-2.0-or-later
/* A table whose rows are source lines. */
#pragma once

#include "libprofile/views/table.h"

/**
 * Give @table a row for each source line of each function, in place of the functions. It must be
 * grouped OP_BY_ADDRESS, and have been through op_table_locate(). A function's samples that have no
 * line make one row, so the total stays the same.
 */
int op_table_split_by_line(struct op_table *table, struct op_error *err);

/** Count the samples in the rows of @table that have no source line. */
uint64_t op_table_samples_without_line(const struct op_table *table);
