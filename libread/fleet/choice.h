// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Chooses which of a fleet's rows a report counts, so that overlapping uploads count once. Each
 * upload is presented to op_select() as an input that has its windows but, in place of samples,
 * only totals. op_select() then chooses as it does among archives.
 */
#pragma once

#include "libformat/spec/spec.h"
#include "libread/fleet/tables.h"
#include "libutil/dict.h"

struct op_fleet_run {
	struct op_cursor record;
	uint64_t settings_hash;
};

/** The candidate windows and the choice among them. A zeroed struct is empty. */
struct op_fleet_choice {
	/* The server's answers, which each `record` points into. */
	struct op_buffer run_rows, window_rows;
	struct op_unpacker unpacker;
	struct op_dict runs, uploads, copies;
	OP_ARRAY(struct op_input *) inputs;
	struct op_span span;
	/*
	 * The choice, as tables to send with a query: all chosen windows, the windows chosen with
	 * all their series, and the (window, series) pairs chosen from the other windows.
	 */
	struct op_buffer windows, whole_windows, units;
	struct op_dict
		sum_windows; /* from op_fleet_settings_hash() to the range of one chosen window */
};

/** Fails with EBADMSG if a window has more or fewer samples than were sent with it. */
int op_fleet_choose(struct op_fleet *fleet, const struct op_spec *spec, struct op_error *err,
		    struct op_fleet_choice *choice);
void op_fleet_choice_deinit(struct op_fleet_choice *choice);

/** Pass the chosen runs and windows to @sink. */
int op_fleet_yield_index(struct op_fleet_choice *choice, struct op_sink *sink,
			 struct op_error *err);

/** The range of the chosen window with this id, or NULL. */
const struct op_range *op_fleet_window_range(const struct op_fleet_choice *choice, uint64_t id);
