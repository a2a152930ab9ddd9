// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One report's data and output, which every layout is given. A failure to write is kept in `out`.
 */
#pragma once

#include "libcli/output.h"
#include "libprofile/compare/compare.h"
#include "libprofile/views/call_graph.h"
#include "libprofile/views/data_table.h"
#include "libprofile/views/owner_table.h"
#include "libprofile/views/timeline_table.h"
#include "libprofile/views/wait_table.h"
#include "libutil/json.h"
#include "opreport/common/options.h"

struct report {
	const struct options *options;
	const struct op_profile *profile;
	/* NULL unless comparing; `profile` is then the new side. */
	const struct op_comparison *comparison;
	struct op_table table;
	struct op_call_tree tree; /* `tree` and `graph` are for --callgraph and --inclusive */
	struct op_call_graph graph;
	struct op_data_table data; /* with --data, in place of `table` */
	struct op_owner_table owners; /* likewise with --by */
	OP_ARRAY(struct op_timeline_table)
	timelines; /* likewise with --timeline: one for each class */
	struct op_wait_table waits; /* likewise with --waits */
	struct op_output out;
	struct op_json json; /* with --json, it writes to `out` */
};

static inline void report_deinit(struct report *report)
{
	op_table_deinit(&report->table);
	op_data_table_deinit(&report->data);
	op_owner_table_deinit(&report->owners);
	for (size_t i = 0; i < report->timelines.len; i++)
		op_timeline_table_deinit(&report->timelines.items[i]);
	op_array_deinit(&report->timelines);
	op_wait_table_deinit(&report->waits);
	op_call_graph_deinit(&report->graph);
	op_call_tree_deinit(&report->tree);
}

static inline bool has_time_unit(const struct op_class *class)
{
	return !strcmp(class->event->about.unit, "nanoseconds");
}
