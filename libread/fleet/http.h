// SPDX-License-Identifier: GPL-2.0-or-later
/* ClickHouse's HTTP interface. Rows go both ways as RowBinary, so no value is ever SQL. */
#pragma once

#include "libutil/buffer.h"
#include "libutil/cleanup.h"
#include "libutil/error.h"

struct op_fleet;

/** A table that lives for one query. */
struct op_fleet_list {
	const char *name, *columns;
	const struct op_buffer *rows;
};

/** Check @url, which must outlive *@ret. One that is accepted holds no secret. */
int op_fleet_connect(const char *url, struct op_error *err, struct op_fleet **ret);
void op_fleet_disconnect(struct op_fleet *fleet);
OP_DEFINE_CLEANUP(struct op_fleet, op_fleet_disconnect)

/**
 * Send @sql once, and replace @answer. It takes either @rows to insert, or @lists that end with a
 * NULL name, or neither. -EAGAIN is a failure that may pass.
 */
int op_fleet_request(struct op_fleet *fleet, const char *sql, const struct op_buffer *rows,
		     const struct op_fleet_list *lists, struct op_error *err,
		     struct op_buffer *answer);
