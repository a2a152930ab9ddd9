// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds what a row of an address list says beside its sample: the task, and the link register. */
#pragma once

#include "libread/firmware/list_layout.h"

enum { OP_TASK_NAME_SIZE = 256 };

/** Write the name of @row's task, or "" if it has none for certain. */
void op_list_task(const struct op_list_layout *layout, const struct op_table_reader *row,
		  char ret[OP_TASK_NAME_SIZE]);

/** The cell with @row's link register, or "" if it has none for certain. */
const char *op_list_link(const struct op_list_layout *layout, const struct op_table_reader *row);
