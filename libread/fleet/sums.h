// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Fetches the summed samples of the chosen windows. The client matches the specification against
 * the list of series, and the server adds up the series that match.
 */
#pragma once

#include "libformat/codec/fields.h"
#include "libread/fleet/choice.h"

struct op_fleet_selection {
	struct op_fleet *fleet;
	const struct op_spec *spec;
	bool with_callers, by_window;
	struct op_fleet_choice choice;
};

struct op_fleet_series {
	uint64_t total, found;
	/* The window that the sums are attached to; set by describe(). */
	const struct op_range *sum_window;
	enum op_block_kind kind;
	struct op_id image;
	struct op_frame_image leaf;
	struct op_labels labels;
	bool taken;
};

struct op_fleet_row {
	struct op_fleet_series *series;
	const struct op_range *range;
	struct op_entry entry;
	struct op_cursor callers;
};

/** The series and their summed rows. A zeroed struct is empty. */
struct op_fleet_sums {
	struct op_dict series; /* id -> struct op_fleet_series */
	OP_ARRAY(struct op_fleet_row) rows; /* by series, window and address */

	const struct op_fleet_selection *from;
	struct op_buffer ids, answer, series_rows, sample_rows;
	struct op_fields fields;
};

/** Fails with EBADMSG unless the rows add up to each series' total. */
int op_fleet_fetch_sums(const struct op_fleet_selection *selection, struct op_error *err,
			struct op_fleet_sums *sums);
void op_fleet_sums_deinit(struct op_fleet_sums *sums);
