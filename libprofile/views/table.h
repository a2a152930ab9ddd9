// SPDX-License-Identifier: GPL-2.0-or-later
/* A profile's samples grouped into rows, with a cell for each class. */
#pragma once

#include "libdebuginfo/lines.h"
#include "libprofile/model/profile.h"

/**
 * The samples of one row in one class. A row's cells form a list in class order, which omits the
 * classes where the row has no samples.
 */
struct op_cell {
	struct op_cell *next;
	size_t class_index;
	struct op_tally tally;
	struct op_tally inclusive; /* only in the rows of call_graph.h */
};

typedef OP_ARRAY(struct op_row *) op_rows;

struct op_row {
	const struct op_image_ref *app;
	const struct op_image_ref *image_ref; /* NULL in an application's row */
	const struct op_function *function; /* NULL for the samples outside every function */
	const char *name; /* the function's demangled name, or NULL */
	const char *name_without_dwarf; /* of a folded function, as shown; otherwise NULL */
	bool inlined; /* a call-graph row for inlined code, with a name but no `function` */
	uint64_t key; /* the key of the function's start or of the address; else 0 */
	uint64_t address; /* `key` as an address in the binary, for display */
	struct op_source_line source; /* set by op_table_locate() */
	struct op_cell *cells;
	op_rows children;
};

enum op_grouping {
	OP_BY_APPLICATION, /* with a child for each image */
	OP_BY_IMAGE, /* this and the next two keep applications apart too */
	OP_BY_FUNCTION,
	OP_BY_ADDRESS, /* functions, with a child for each address */
};

struct op_table_options {
	enum op_grouping grouping;
	bool recorded_apps; /* group by the program that ran, not the one that is charged */
	enum op_demangle_mode demangle;
};

/** A zeroed one is empty. It points into its profile. */
struct op_table {
	const struct op_profile *profile;
	enum op_grouping grouping;
	op_rows rows;
	/*
	 * If this is set, sorting and thresholds use inclusive counts, relative to these totals for
	 * each class.
	 */
	const struct op_tally *inclusive_totals;
	struct op_dict index; /* owns the rows of every level */
	struct op_dict files;
	struct op_arena arena;
};

/** Fill the zeroed @table. Functions and addresses need a profile with OP_DETAIL_ADDRESSES. */
int op_table_build(const struct op_profile *profile, const struct op_table_options *options,
		   struct op_error *err, struct op_table *table);
/** Like op_table_build(), but for only the given @buckets, which must be in class order. */
int op_table_build_part(const struct op_profile *profile, struct op_bucket *const *buckets,
			size_t count, const struct op_table_options *options, struct op_error *err,
			struct op_table *table);
void op_table_deinit(struct op_table *table);

/** Drop the top-level rows that have less than @percent of each of the first @classes classes. */
void op_table_apply_threshold(struct op_table *table, double percent, size_t classes);

/** Look up the source line of each function and address in @table, using all cores. */
int op_table_locate(struct op_table *table, struct op_finder *finder,
		    const struct op_notices *notices, struct op_error *err);

/** Find a class's cell in the list *@cells, or insert a zeroed one. Returns NULL without memory. */
struct op_cell *op_cells_find(struct op_cell **cells, size_t class_index, struct op_arena *arena);

/**
 * Return a row's tally for one class, and advance *@cell past it. Start with *@cell set to the
 * row's `cells`, and ask for the classes in ascending order.
 */
static inline struct op_tally op_cell_take(const struct op_cell **cell, size_t class_index)
{
	const struct op_cell *taken = *cell;

	if (!taken || taken->class_index != class_index)
		return (struct op_tally){ 0 };
	*cell = taken->next;
	return taken->tally;
}

/**
 * Return @function's name for display, or NULL without memory. An ambiguous function is shown as
 * the list of its candidates.
 */
const char *op_function_label(const struct op_function *function, enum op_demangle_mode mode,
			      struct op_arena *arena);

/**
 * Return the path to show for @row's image. For OProfile's data, that is the path of the binary
 * that its names were read from.
 */
const char *op_row_image_path(const struct op_row *row);

/** The function's name, or the image's path for the samples outside every function. */
static inline const char *op_row_symbol(const struct op_row *row)
{
	return row->name ? row->name : row->image_ref->path;
}
