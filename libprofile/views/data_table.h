// SPDX-License-Identifier: GPL-2.0-or-later
/* A profile's samples grouped by the data that they touched. It needs the option `data`. */
#pragma once

#include "libprofile/views/sort.h"

/** What identifies a row. The struct is hashed as bytes, so it must have no padding. */
struct op_data_row_key {
	const struct op_image_ref *app;
	const struct op_image_ref *image_ref; /* the image of the accessing code, with `by_image` */
	const char *mapping;
	const char *variable; /* the mangled name, or NULL */
	/* Time by data has one of these: an OP_DIRECTION_*, or the OP_REASON_* for no address. */
	const char *direction, *reason;
};

/**
 * The samples of one application that accessed one variable, or else the part of one mapping that
 * no variable covers.
 */
struct op_data_row {
	struct op_data_row_key key;
	const char *name; /* the variable's demangled name, or NULL */
	struct op_cell *cells;
	OP_ARRAY(struct op_bucket *) buckets;
	struct op_table functions; /* the functions that accessed the data */
};

struct op_data_table_options {
	bool by_image;
	double threshold; /* keep the rows that have this percentage of some class */
	enum op_demangle_mode demangle;
	struct op_sort_order
		/*
		 * This sorts each row's functions. The rows themselves are sorted by samples, and
		 * obey only `reverse`.
		 */
		order;
};

/** A zeroed one is empty. It points into its profile. */
struct op_data_table {
	OP_ARRAY(struct op_data_row *) rows;
	struct op_dict index;
};

/** Is @row time that was spent on its data, rather than a count of faults, loads or stores? */
static inline bool op_data_row_is_time(const struct op_data_row *row)
{
	return row->key.direction || row->key.reason;
}

/** Fill the zeroed @table. Fails with ENODATA if no selected sample has a data address. */
int op_data_table_build(const struct op_profile *profile,
			const struct op_data_table_options *options, struct op_error *err,
			struct op_data_table *table);
void op_data_table_deinit(struct op_data_table *table);
