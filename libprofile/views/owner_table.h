// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A profile's samples ranked by program, process, thread or cgroup. It needs the option `by`.
 *
 * Samples carry the name of their process, and pids come from the totals by process, which list
 * only each window's heaviest. So a name has a row for each listed process, and one for the rest.
 */
#pragma once

#include "libprofile/views/sort.h"

struct op_owner_row {
	const char *name;
	uint64_t pid; /* 0 unless the row is a single process */
	bool is_rest; /* it has the processes of this name that have no row of their own */
	struct op_cell *cells;
	OP_ARRAY(struct op_bucket *) buckets;
	struct op_table functions; /* only with the option `functions` */
};

struct op_owner_table_options {
	/* List each row's functions. Totals by process have none, so they are then not used. */
	bool functions;
	double threshold; /* keep the rows and functions that have this percentage of some class */
	enum op_demangle_mode demangle;
	/* This sorts each row's functions. The rows go by samples, and obey only `reverse`. */
	struct op_sort_order order;
};

/** A zeroed one is empty. It points into its profile. */
struct op_owner_table {
	OP_ARRAY(struct op_owner_row *) rows;
	struct op_dict index; /* by the address of an op_owner, or by an op_process_id */
};

/** Fill the zeroed @table. The profile must have one class for each event. */
int op_owner_table_build(const struct op_profile *profile,
			 const struct op_owner_table_options *options, struct op_error *err,
			 struct op_owner_table *table);
void op_owner_table_deinit(struct op_owner_table *table);
