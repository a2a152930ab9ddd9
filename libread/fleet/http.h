// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A client for ClickHouse's HTTP interface. Rows travel both ways as RowBinary, so no value is ever
 * parsed as SQL. http_absent.c replaces http.c in builds without libcurl.
 */
#pragma once

#include "libutil/buffer.h"
#include "libutil/cleanup.h"
#include "libutil/error.h"

struct op_fleet;

/** A temporary table that is sent along with one query. */
struct op_fleet_list {
	const char *name, *columns;
	const struct op_buffer *rows;
};

/**
 * Check @url and prepare a connection. @url must outlive *@ret. A URL with credentials is refused,
 * so an accepted one is safe to print.
 */
int op_fleet_connect(const char *url, struct op_error *err, struct op_fleet **ret);
void op_fleet_disconnect(struct op_fleet *fleet);
OP_DEFINE_CLEANUP(struct op_fleet, op_fleet_disconnect)

/**
 * Send @sql once, and put the response in @answer. Pass @rows to insert, or @lists ending with a
 * NULL name, or neither. Returns -EAGAIN for a failure that a retry may cure.
 */
int op_fleet_request(struct op_fleet *fleet, const char *sql, const struct op_buffer *rows,
		     const struct op_fleet_list *lists, struct op_error *err,
		     struct op_buffer *answer);
