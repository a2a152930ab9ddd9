// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The events of this model of CPU, from libpfm4. That library's tables take megabytes, so it is
 * loaded only while an op_event_table is open. $LIBPFM_FORCE_PMU picks another model.
 */
#pragma once

#include "libmachine/event.h"
#include "libutil/cleanup.h"

struct op_event_table;

/** Fails, saying why, if the library is missing or does not know this CPU. */
int op_event_table_open(struct op_error *err, struct op_event_table **ret);
void op_event_table_close(struct op_event_table *table);
OP_DEFINE_CLEANUP(struct op_event_table, op_event_table_close)

/** A CPU model's short name, such as "skl", and its description. Both live as long as the table. */
struct op_event_model {
	const char *name, *description;
};

struct op_event_model op_event_table_model(const struct op_event_table *table);

/** Visit each event once, however many kinds of core have it. */
int op_event_table_list(struct op_event_table *table, op_event_visitor *visit, void *context,
			struct op_error *err);

/**
 * Fill in what identifies the event @name: all but `count`, `kernel` and `user`. @mask is "", a
 * number, or names joined by `+`. Returns -ENOENT, and leaves @err alone, for an unknown name.
 */
int op_event_table_encode(struct op_event_table *table, const char *name, const char *mask,
			  struct op_error *err, struct op_event_spec *event);
