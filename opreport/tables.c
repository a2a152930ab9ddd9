// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/tables.h"

#include "libcli/messages.h"
#include "libprofile/views/line_table.h"
#include "opreport/common/layout.h"
#include "opreport/xml/xml.h"

/* Stderr tells of a gap in a report once that has this share of it. */
enum { MIN_PERCENT_TO_MENTION = 5 };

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
			"Imported call counts are left out, since they cannot be added to samples.%s",
			op_profile_has_counts(report->profile) ? " event:Calls shows them." : "");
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

static bool has_pids(const struct op_owner_table *table)
{
	for (size_t i = 0; i < table->rows.len; i++) {
		if (table->rows.items[i]->pid || table->rows.items[i]->is_rest)
			return true;
	}
	return false;
}

static int build_owner_table(struct report *report, struct op_error *err)
{
	const struct options *options = report->options;
	const struct op_owner_table_options shape = { .functions = options->symbols,
						      .threshold = options->shared.threshold,
						      .demangle = options->shared.profile.demangle,
						      .order = options->order };

	OP_TRY(op_owner_table_build(report->profile, &shape, err, &report->owners));
	if (options->shared.profile.by == OP_OWNER_PROCESS && report->owners.rows.len &&
	    !has_pids(&report->owners))
		op_print_note(
			"Processes of one name share a row. Pids are kept only with each process's total, which is not divided by image, function or thread, and is not in a fleet or a cut archive.");
	return 0;
}

static int build_timelines(struct report *report, struct op_error *err)
{
	enum { MOST_ROWS = 60 };
	const struct op_profile *profile = report->profile;

	OP_TRY(op_profile_require_owners(profile, err));
	for (size_t i = 0; i < profile->classes.len; i++) {
		if (!op_array_push(&report->timelines, (struct op_timeline_table){ 0 }))
			return op_fail_memory(err);
		OP_TRY(op_timeline_table_build(profile, profile->classes.items[i].event, MOST_ROWS,
					       err, &report->timelines.items[i]));
	}
	return 0;
}

static void mention_ranking(const struct report *report)
{
	enum { MOST_READABLE_COLUMNS = 8 };
	const enum op_axis axis = report->profile->axis;

	if (report->options->json || report->profile->classes.len <= MOST_READABLE_COLUMNS)
		return;
	if (axis == OP_AXIS_TID || axis == OP_AXIS_TGID || axis == OP_AXIS_CGROUP)
		op_print_note(
			"This report has %zu columns. %s ranks them in rows, and --merge=%s joins them.",
			report->profile->classes.len,
			axis == OP_AXIS_CGROUP ? "--by=cgroup" : "--by=process or --by=thread",
			axis == OP_AXIS_CGROUP ? "cgroup" : "tgid");
	else if (op_profile_has_counts(report->profile))
		op_print_note("This report has %zu events. Choose some, as with event:%s,%s.",
			      report->profile->classes.len,
			      report->profile->classes.items[0].event->about.key,
			      report->profile->classes.items[1].event->about.key);
}

static int build_wait_table(struct report *report, struct op_error *err)
{
	const struct options *options = report->options;
	const struct op_wait_table_options shape = { .threshold = options->shared.threshold,
						     .reverse = options->order.reverse };
	struct op_wait_table *table = &report->waits;

	OP_TRY(op_wait_table_build(report->profile, &options->shared.profile, shape, err, table));
	op_print_note("The selected waits add up to %.3f s blocked and %.3f s runnable.",
		      (double)table->total.blocked.weight / OP_NS_PER_SECOND,
		      (double)table->total.runnable.weight / OP_NS_PER_SECOND);

	const struct op_tally all = op_waiting_total(table->total);
	const double stackless = op_tally_percent(table->without_stack, all);
	const double cut = op_tally_percent(table->without_function, all);

	if (stackless >= MIN_PERCENT_TO_MENTION)
		op_print_note(
			"%.0f%% of the waiting has no call stack. Recording one takes root or CAP_PERFMON.",
			stackless);
	if (cut >= MIN_PERCENT_TO_MENTION)
		op_print_note(
			"%.0f%% of the waiting has a stack that ends before the program's own code. operf and opcontrol --callgraph=DEPTH get further with --unwind=cfi than by frame pointers.",
			cut);
	return 0;
}

static int split_by_line(struct report *report, struct op_error *err)
{
	const struct op_profile_options *loaded = &report->options->shared.profile;

	OP_TRY(op_table_locate(&report->table, loaded->finder, loaded->notices, err));
	OP_TRY(op_table_split_by_line(&report->table, err));

	const struct op_unplaced_samples unplaced = op_table_samples_without_line(&report->table);
	const double total = (double)OP_MAX(op_profile_real_samples(report->profile), 1);
	const double in_binaries = 100 * (double)unplaced.in_binaries / total;
	const double elsewhere = 100 * (double)unplaced.elsewhere / total;

	if (elsewhere >= MIN_PERCENT_TO_MENTION)
		op_print_note(
			"%.0f%% of the samples are in generated code or a runtime's functions for which no line was recorded, and are listed by function.",
			elsewhere);
	if (in_binaries >= MIN_PERCENT_TO_MENTION)
		op_print_note(
			"%.0f%% of the samples are in native code and have no source line, so they are listed by function. Lines need the binary itself, and -g or its debug package.",
			in_binaries);
	return 0;
}

static int require_time(const struct op_profile *profile, struct op_error *err)
{
	for (size_t i = 0; i < profile->classes.len; i++) {
		if (has_time_unit(&profile->classes.items[i]))
			return 0;
	}
	return profile->classes.len ? fail_without_time(profile, profile->classes.items, err) : 0;
}

static enum op_grouping choose_grouping(const struct options *options)
{
	if (options->symbols)
		return options->details || options->lines ? OP_BY_ADDRESS : OP_BY_FUNCTION;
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

	if (options->time)
		OP_TRY(require_time(report->profile, err));
	if (options->waits)
		return build_wait_table(report, err);
	if (loaded->timeline)
		return build_timelines(report, err);
	if (loaded->by)
		return build_owner_table(report, err);
	mention_ranking(report);
	if (loaded->data)
		return build_data_table(report, err);
	if (options_need_stacks(options))
		OP_TRY(build_call_graph(report, shape.recorded_apps, err));
	else
		OP_TRY(op_table_build(report->profile, &shape, err, &report->table));
	if (options->lines)
		OP_TRY(split_by_line(report, err));
	op_table_apply_threshold(&report->table, options->shared.threshold,
				 shape.grouping == OP_BY_APPLICATION &&
						 !op_profile_has_counts(report->profile) ?
					 1 :
					 SIZE_MAX);
	if (options_need_lines(options) && !options_need_stacks(options) && !options->lines)
		OP_TRY(op_table_locate(&report->table, loaded->finder, loaded->notices, err));
	op_table_sort(&report->table, options->order);
	return 0;
}
