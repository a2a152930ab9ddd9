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

/** Counts of the samples that have no source line. */
struct op_unplaced_samples {
	uint64_t in_binaries; /* debug information would give these their lines */
	uint64_t elsewhere; /* in generated code, or in a runtime's functions */
};

struct op_unplaced_samples op_table_samples_without_line(const struct op_table *table);
