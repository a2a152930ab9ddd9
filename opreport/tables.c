// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/tables.h"

#include "libcli/messages.h"
#include "opreport/xml/xml.h"

static int require_graph(const struct report *report, struct op_error *err)
{
	const struct op_profile *profile = report->profile;
	bool arcs = op_profile_has_graph(profile, OP_GRAPH_ARC_SAMPLES) ||
		    op_profile_has_graph(profile, OP_GRAPH_ARC_CALLS);

	if (op_profile_has_graph(profile, OP_GRAPH_STACKS) || (arcs && !report->options->inclusive))
		return 0;
	if (arcs)
		return op_hint(
			err,
			op_fail(err, ENODATA,
				"--inclusive needs call stacks, and this data has only caller-callee pairs"),
			"Use --callgraph to see those.");
	OP_TRY(op_profile_require_samples(profile, &report->options->shared.specs.sides[0], err));
	return op_fail_without_stacks(report->options->inclusive ? "--inclusive" : "--callgraph",
				      err);
}

/* Fill `tree`, `graph` and `table`, for --callgraph and --inclusive. */
static int build_call_graph(struct report *report, bool recorded_apps, struct op_error *err)
{
	const struct options *options = report->options;
	const struct op_profile_options *loaded = &options->shared.profile;
	struct op_call_tree_options naming = { .lines = options_need_lines(options) };
	struct op_call_graph_options shape = { .recorded_apps = recorded_apps,
					       .links = options->call_graph,
					       .threshold = options->shared.threshold };

	OP_TRY(require_graph(report, err));
	OP_TRY(op_call_tree_build(report->profile, loaded, naming, err, &report->tree));
	OP_TRY(op_call_graph_build(&report->tree, loaded, shape, err, &report->graph,
				   &report->table));
	if (!report->table.rows.len)
		OP_TRY(op_profile_require_samples(report->profile, &options->shared.specs.sides[0],
						  err));
	if (options->inclusive)
		report->table.inclusive_totals = report->graph.totals;
	op_report_print_stack_caveats(report->profile);
	if (report->graph.counts_calls)
		op_print_note("Callers and callees count calls, not samples.");
	if (report->graph.ignores_calls)
		op_print_note(
			"Imported call counts are left out, since they cannot be added to samples.");
	return 0;
}

static int build_data_table(struct report *report, struct op_error *err)
{
	const struct options *options = report->options;
	const struct op_data_table_options shape = { .by_image = options->json,
						     .threshold = options->shared.threshold,
						     .demangle = options->shared.profile.demangle,
						     .order = options->order };

	return op_data_table_build(report->profile, &shape, err, &report->data);
}

static enum op_grouping choose_grouping(const struct options *options)
{
	if (options->symbols)
		return options->details ? OP_BY_ADDRESS : OP_BY_FUNCTION;
	return options->json ? OP_BY_IMAGE : OP_BY_APPLICATION;
}

int build_table(struct report *report, struct op_error *err)
{
	const struct options *options = report->options;
	const struct op_profile_options *loaded = &options->shared.profile;
	struct op_table_options shape = { .grouping = choose_grouping(options),
					  .recorded_apps = options->json ||
							   (options->xml &&
							    xml_shows_threads(report->profile)),
					  .demangle = loaded->demangle };

	if (loaded->data)
		return build_data_table(report, err);
	if (options_need_stacks(options))
		OP_TRY(build_call_graph(report, shape.recorded_apps, err));
	else
		OP_TRY(op_table_build(report->profile, &shape, err, &report->table));
	op_table_apply_threshold(&report->table, options->shared.threshold,
				 shape.grouping == OP_BY_APPLICATION ? 1 : SIZE_MAX);
	if (options_need_lines(options) && !options_need_stacks(options))
		OP_TRY(op_table_locate(&report->table, loaded->finder, loaded->notices, err));
	op_table_sort(&report->table, options->order);
	return 0;
}
