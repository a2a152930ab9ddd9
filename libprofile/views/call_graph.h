// SPDX-License-Identifier: GPL-2.0-or-later
/* A call tree summed by function: a table whose rows have inclusive counts, callers and callees. */
#pragma once

#include "libprofile/views/call_tree.h"
#include "libprofile/views/table.h"

/** A caller or a callee of a row. A stack counts once, even if recursion repeats the call in it. */
struct op_link {
	const struct op_row *other;
	const struct op_cell *cells;
	bool self; /* marks the entry among callees that holds the row's own samples */
};

struct op_links {
	OP_ARRAY(struct op_link) shown; /* the largest in the first class comes first */
	struct op_cell *total; /* the sum of all links, including those below the threshold */
};

struct op_graph_row {
	struct op_row row;
	struct op_links callers, callees;
};

struct op_call_graph_options {
	bool recorded_apps; /* group by the program that ran, not the one that is charged */
	bool links; /* list callers and callees */
	bool node_rows; /* fill `node_rows` */
	/* Hide the links that are below this percentage of `total` in every class. */
	double threshold;
};

/** A zeroed one is empty. It points into its tree. */
struct op_call_graph {
	/*
	 * Inclusive percentages are relative to these, one for each class. Symbol filters do not
	 * reduce them.
	 */
	struct op_tally *totals;
	bool counts_calls; /* the links count calls, not samples, and none is `self` */
	bool ignores_calls; /* call counts were left out, because there are samples too */
	/* For each node of the tree, the listed row that it counts for, or NULL. */
	const struct op_row **node_rows;
	struct op_dict rows, arcs;
	struct op_arena arena;
};

/**
 * Fill the zeroed @graph, and list its rows in the zeroed @table. A row has a cell for each class
 * that it takes part in, even with no samples of its own.
 */
int op_call_graph_build(const struct op_call_tree *tree, const struct op_profile_options *loaded,
			struct op_call_graph_options options, struct op_error *err,
			struct op_call_graph *graph, struct op_table *table);
void op_call_graph_deinit(struct op_call_graph *graph);

/** Return the callers and callees of a @row that op_call_graph_build() made. */
static inline const struct op_graph_row *op_graph_row_of(const struct op_row *row)
{
	return (const struct op_graph_row *)row;
}
