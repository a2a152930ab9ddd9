// SPDX-License-Identifier: GPL-2.0-or-later
/* A table's samples by source file and line. */
#pragma once

#include "libprofile/views/table.h"

/* Every `tallies` here has an item for each class of the profile. */

struct op_line_total {
	uint32_t line; /* 0 for the samples of which only the file is known */
	struct op_tally *tallies;
	op_rows functions; /* the functions that start on this line, in the table's order */
};

struct op_file_total {
	const char *path; /* as the debug information first spelled it */
	const char *clean_path; /* by op_clean_path() */
	const struct op_profile_image *image; /* the first image with samples in this file */
	struct op_tally *tallies;
	OP_ARRAY(struct op_line_total *) lines; /* in order */
};

/** A zeroed one is empty. It points into its table. */
struct op_source_totals {
	OP_ARRAY(struct op_file_total *) files; /* hottest first */
	struct op_dict file_index, line_index;
	struct op_arena arena;
};

/**
 * Fill the zeroed @totals from a @table that is grouped OP_BY_ADDRESS and has been through
 * op_table_locate(). Addresses without a source file are left out.
 */
int op_source_totals_build(const struct op_table *table, struct op_error *err,
			   struct op_source_totals *totals);
void op_source_totals_deinit(struct op_source_totals *totals);

/**
 * Return a new copy of @path without `.`, `//` and `dir/..`, or NULL without memory. The file
 * system is not consulted.
 */
char *op_clean_path(const char *path);

void op_row_add_tallies(const struct op_row *row, struct op_tally *tallies);
