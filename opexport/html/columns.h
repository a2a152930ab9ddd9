// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A sparse table of tallies, as opexport/page/unpack.js reads it. A column is a slice of time, or a
 * side of a comparison. A row is known by a pair of numbers: a group, and an item in it.
 */
#pragma once

#include "libformat/key_counts.h"
#include "libprofile/model/contexts.h"
#include "libutil/json.h"

/** Release it with html_columns_deinit(), which also accepts a zeroed one. */
struct html_columns {
	struct op_key_counts *all;
	size_t count;
};

/* The functions that return a bool return false when memory runs out. */
bool html_columns_init(struct html_columns *columns, size_t count);
void html_columns_deinit(struct html_columns *columns);

bool html_columns_add(struct html_columns *columns, size_t column, uint32_t group, uint32_t item,
		      struct op_tally tally);

/** The columns are the slices of @from. Make them those of @to, which joins some of them. */
bool html_columns_join(struct html_columns *columns, const struct op_time_slices *from,
		       const struct op_time_slices *to);

/** Write the table as the member @key of the JSON object that is open. */
bool html_put_columns(struct html_columns *columns, struct op_json *json, const char *key);
