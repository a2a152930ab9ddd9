// SPDX-License-Identifier: GPL-2.0-or-later
/* Implements event_table.h for a build without libpfm4: opening a table always fails. */
#include "libmachine/event_table.h"

int op_event_table_open(struct op_error *err, OP_UNUSED struct op_event_table **ret)
{
	return op_fail(err, ENOTSUP, "this build is without libpfm4");
}

void op_event_table_close(OP_UNUSED struct op_event_table *table)
{
}

struct op_event_model op_event_table_model(OP_UNUSED const struct op_event_table *table)
{
	return (struct op_event_model){ "", "" };
}

int op_event_table_list(OP_UNUSED struct op_event_table *table, OP_UNUSED op_event_visitor *visit,
			OP_UNUSED void *context, OP_UNUSED struct op_error *err)
{
	return 0;
}

int op_event_table_encode(OP_UNUSED struct op_event_table *table, OP_UNUSED const char *name,
			  OP_UNUSED const char *mask, OP_UNUSED struct op_error *err,
			  OP_UNUSED struct op_event_spec *event)
{
	return -ENOENT;
}
