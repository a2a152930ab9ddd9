// SPDX-License-Identifier: GPL-2.0-or-later
/* The order of a table's rows. */
#pragma once

#include "libprofile/views/table.h"

/** Rows that tie on the requested keys are compared by the remaining keys, in this order. */
enum op_sort_key {
	OP_SORT_SAMPLE, /* the samples in the first class, descending */
	OP_SORT_IMAGE,
	OP_SORT_APP,
	OP_SORT_SYMBOL,
	OP_SORT_DEBUG,
	OP_SORT_VMA,
	OP_SORT_KEYS,
};

/** A zeroed one is the default order. */
struct op_sort_order {
	enum op_sort_key keys[OP_SORT_KEYS];
	size_t key_count;
	bool reverse;
	bool inclusive; /* op_table_sort() sets it from the table */
	bool full_paths; /* compare whole paths, because the report shows them */
	/* op_table_sort() sets this to the first class of counts. It orders rows that tie. */
	size_t tie_class;
	/* If this is set, OP_SORT_SAMPLE goes by its result in place of a row's samples. */
	struct op_tally (*size_of)(const struct op_row *row);
};

/** Append @key, unless it is there already. */
void op_sort_order_add(struct op_sort_order *order, enum op_sort_key key);

/** Compare two image references by path, and then by identity. */
int op_image_ref_compare(const struct op_image_ref *a, const struct op_image_ref *b);

/** Sort the rows and their children. Addresses always ascend. */
void op_table_sort(struct op_table *table, struct op_sort_order order);
