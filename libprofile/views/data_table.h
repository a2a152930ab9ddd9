// SPDX-License-Identifier: GPL-2.0-or-later
/* A profile's samples grouped by the data that they touched. It needs the option `data`. */
#pragma once

#include "libprofile/views/sort.h"

/** Hashed whole, so it has no padding. */
struct op_data_row_key {
	const struct op_image_ref *app;
	const struct op_image_ref *image_ref; /* of the code; NULL unless `by_image` */
	const char *mapping;
	const char *variable; /* as it was recorded; or NULL */
};

/** One variable, or the rest of one mapping, in one application. */
struct op_data_row {
	struct op_data_row_key key;
	const char *name; /* of the variable, for people; or NULL */
	struct op_cell *cells;
	OP_ARRAY(struct op_bucket *) buckets;
	struct op_table functions; /* that touched it */
};

struct op_data_table_options {
	bool by_image;
	double threshold; /* keep the rows that have this percentage of some class */
	enum op_demangle_mode demangle;
	struct op_sort_order
		order; /* of the functions. The rows go by samples, and follow `reverse` */
};

/** A zeroed one is empty. It points into its profile. */
struct op_data_table {
	OP_ARRAY(struct op_data_row *) rows;
	struct op_dict index;
};

/** Fill the zeroed @table. Fails with ENODATA if no selected sample has a data address. */
int op_data_table_build(const struct op_profile *profile,
			const struct op_data_table_options *options, struct op_error *err,
			struct op_data_table *table);
void op_data_table_deinit(struct op_data_table *table);
