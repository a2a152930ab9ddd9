// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Which of a fleet's rows count. Each upload stands in as an input that has its windows and, where
 * they overlap others, one total for each unit; op_select() then chooses as it does among archives.
 */
#pragma once

#include "libformat/spec/spec.h"
#include "libread/fleet/tables.h"
#include "libutil/dict.h"

struct op_fleet_run {
	struct op_cursor record;
	uint64_t setup;
};

/** A zeroed one is empty. */
struct op_fleet_choice {
	struct op_buffer run_rows, window_rows; /* the answers that records point into */
	struct op_unpacker unpacker;
	struct op_dict runs, uploads, copies;
	OP_ARRAY(struct op_input *) inputs;
	struct op_span span;
	/* Rows for the server: the windows that count at all, those that count whole, and the rest.
	 */
	struct op_buffer windows, whole_windows, units;
	struct op_dict places; /* from a setup to the range of a window that counts */
};

/** Fails with EBADMSG if a window has more or fewer samples than were sent with it. */
int op_fleet_choose(struct op_fleet *fleet, const struct op_spec *spec, struct op_error *err,
		    struct op_fleet_choice *choice);
void op_fleet_choice_deinit(struct op_fleet_choice *choice);

/** Yield the runs and windows that count. */
int op_fleet_yield_index(struct op_fleet_choice *choice, struct op_sink *sink,
			 struct op_error *err);

/** The range of the window with this id, or NULL. */
const struct op_range *op_fleet_window_range(const struct op_fleet_choice *choice, uint64_t id);
