// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Presents one upload as an input with placeholder blocks, so that op_select() can choose among
 * uploads without fetching their samples.
 */
#pragma once

#include "libread/fleet/choice.h"

struct op_fleet_unit {
	uint64_t series, count;
	const char *event; /* NULL for arcs, which add to no total */
};

/* One upload's copy of a window. */
struct op_fleet_copy {
	uint64_t id, total, found;
	const struct op_fleet_run *run;
	struct op_range range;
	struct op_cursor record;
	bool wanted, shared, chosen;
	OP_ARRAY(struct op_fleet_unit) units; /* the total of each series; only if `shared` */
};

struct op_fleet_upload {
	struct op_input input;
	struct op_fleet_choice *choice;
	OP_ARRAY(struct op_fleet_copy *) copies;
};

/** The value for the `input` field of a struct op_fleet_upload. */
struct op_input op_fleet_upload_input(void);

struct op_fleet_copy *op_fleet_find_copy(const struct op_fleet_choice *choice, uint64_t id);
