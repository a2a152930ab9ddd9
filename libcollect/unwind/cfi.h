// SPDX-License-Identifier: GPL-2.0-or-later
/* One image's .eh_frame, with the rule for each address cached. Built only with libdw. */
#pragma once

#include "libcollect/unwind/rule.h"

struct op_unwind_table;

/**
 * Read the table from the ELF file at @fd, or else from @memory, which must then outlive it. One
 * with no information is still a table. NULL without memory.
 */
struct op_unwind_table *op_unwind_table_create(int fd, const void *memory, size_t len);
void op_unwind_table_destroy(struct op_unwind_table *table);

/** The rule at a link-time @address, valid until the next call. Never NULL. */
const struct op_unwind_rule *op_unwind_table_find(struct op_unwind_table *table,
						  const struct op_abi *abi, uint64_t address);
