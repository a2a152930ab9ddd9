// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Sends profiles to a fleet's ClickHouse database, and reads them back. docs/fleet.md has the
 * schema. The functions are in tables.c, write.c and read.c, in that order.
 */
#pragma once

#include "libformat/spec/spec.h"
#include "libread/input_kinds.h"

struct op_fleet_target {
	op_strings urls; /* tables are created on every server; data goes to the first */
	const char *cluster; /* to shard new tables over, or NULL */
};

struct op_fleet_summary {
	uint64_t samples, bytes;
	bool known; /* the very same data was there, so nothing was sent */
};

/** Create the tables that are missing, and mark the shards. There must be a URL. */
int op_fleet_prepare(const struct op_fleet_target *target, struct op_error *err);

/** Send all of @inputs, or after a failure nothing that a report would count. */
int op_fleet_send(const char *url, const op_inputs *inputs, struct op_error *err,
		  struct op_fleet_summary *ret);

/**
 * Append an input that yields the summed samples that @spec selects from its fleet. Each sum is
 * attached to an arbitrary window of a run with the same settings, so use the input only for
 * op_profile_load(), with the same @spec.
 */
int op_fleet_open(const struct op_spec *spec, const struct op_open_options *options,
		  struct op_error *err, op_inputs *inputs);
