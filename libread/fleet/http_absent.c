// SPDX-License-Identifier: GPL-2.0-or-later
/* Implements http.h for builds without libcurl: every use of a fleet fails with a message. */
#include "libread/fleet/http.h"

static int refuse(struct op_error *err)
{
	return op_hint(err, op_fail(err, ENOTSUP, "this build cannot use a fleet"),
		       "Install libcurl4-openssl-dev, and build again without --without-fleet.");
}

int op_fleet_connect(OP_UNUSED const char *url, struct op_error *err,
		     OP_UNUSED struct op_fleet **ret)
{
	return refuse(err);
}

void op_fleet_disconnect(OP_UNUSED struct op_fleet *fleet)
{
}

int op_fleet_request(OP_UNUSED struct op_fleet *fleet, OP_UNUSED const char *sql,
		     OP_UNUSED const struct op_buffer *rows,
		     OP_UNUSED const struct op_fleet_list *lists, struct op_error *err,
		     OP_UNUSED struct op_buffer *answer)
{
	return refuse(err);
}
