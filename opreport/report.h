// SPDX-License-Identifier: GPL-2.0-or-later
/* The forms that a report takes. Failures to write are kept in the output. */
#pragma once

#include "libcli/output.h"
#include "libprofile/compare/compare.h"
#include "libprofile/views/call_graph.h"
#include "libprofile/views/data_table.h"
#include "libutil/json.h"
#include "opreport/options.h"

struct report {
	const struct options *options;
	const struct op_profile *profile;
	const struct op_comparison *comparison; /* or NULL; with one, `profile` is its new side */
	struct op_table table;
	struct op_call_tree tree; /* these two are empty without --callgraph and --inclusive */
	struct op_call_graph graph;
	struct op_data_table data; /* with --data, in place of `table` */
	struct op_output out;
	struct op_json json; /* with --json, it writes to `out` */
};

static inline void report_deinit(struct report *report)
{
	op_table_deinit(&report->table);
	op_data_table_deinit(&report->data);
	op_call_graph_deinit(&report->graph);
	op_call_tree_deinit(&report->tree);
}

static inline bool weighs_time(const struct op_class *class)
{
	return !strcmp(class->event->about.unit, "nanoseconds");
}

/** Fill `tree`, `graph` and `table`. It fails if there is nothing to show. */
int build_call_graph(struct report *report, bool recorded_apps, struct op_error *err);

int build_data_table(struct report *report, struct op_error *err);

void print_data(struct report *report);
void print_summary(struct report *report);
void print_symbols(struct report *report);
void print_json(struct report *report);
void print_xml(struct report *report);
void print_stats(struct report *report);
