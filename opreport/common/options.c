// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/common/options.h"

#include "libprofile/views/wait_table.h"

enum {
	JSON = 256,
	BY,
	TIMELINE,
	DATA,
	INCLUSIVE,
	STATS,
	FAIL_OVER,
	FAIL_OVER_TIME,
	TIME,
	WAITS,
	LINES
};

static const struct poptOption common_options[] = {
	{ "symbols", 'l', POPT_ARG_NONE, NULL, 'l', "list the functions (symbols)", NULL },
	{ "callgraph", 'c', POPT_ARG_NONE, NULL, 'c', "list each symbol's callers and callees too",
	  NULL },
	{ "inclusive", '\0', POPT_ARG_NONE, NULL, INCLUSIVE,
	  "add the samples in and below each symbol, and sort by them", NULL },
	{ "lines", '\0', POPT_ARG_NONE, NULL, LINES, "list the source lines", NULL },
	{ "by", '\0', POPT_ARG_STRING, NULL, BY, "rank by program, process, thread or cgroup",
	  "KIND" },
	{ "timeline", '\0', POPT_ARG_NONE, NULL, TIMELINE,
	  "show the load and the busiest programs over time", NULL },
	OP_THRESHOLD_OPTION("hide the rows that have a smaller share"),
	POPT_TABLEEND,
};

static const struct poptOption other_reports[] = {
	{ "details", 'd', POPT_ARG_NONE, NULL, 'd', "list each symbol's addresses too", NULL },
	{ "waits", '\0', POPT_ARG_NONE, NULL, WAITS,
	  "list the functions that waited, for how long, and in what", NULL },
	{ "data", '\0', POPT_ARG_NONE, NULL, DATA,
	  "list the variables and mappings touched, and by which functions", NULL },
	{ "stats", '\0', POPT_ARG_NONE, NULL, STATS, "show what became of every sample", NULL },
	POPT_TABLEEND,
};

static const struct poptOption layout_options[] = {
	{ "time", '\0', POPT_ARG_NONE, NULL, TIME, "show and compare milliseconds, not samples",
	  NULL },
	{ "debug-info", 'g', POPT_ARG_NONE, NULL, 'g', "add source files and lines", NULL },
	{ "show-address", 'w', POPT_ARG_NONE, NULL, 'w', "add each symbol's address", NULL },
	{ "accumulated", 'a', POPT_ARG_NONE, NULL, 'a', "add running totals", NULL },
	{ "global-percent", '%', POPT_ARG_NONE, NULL, '%',
	  "show nested rows as shares of the grand total", NULL },
	{ "long-filenames", 'f', POPT_ARG_NONE, NULL, 'f', "show full paths", NULL },
	{ "no-header", 'n', POPT_ARG_NONE, NULL, 'n', "leave out the preamble and headings", NULL },
	{ "sort", 's', POPT_ARG_STRING, NULL, 's',
	  "sort by sample, image, app-name, symbol, debug or vma", "LIST" },
	{ "reverse-sort", 'r', POPT_ARG_NONE, NULL, 'r', "reverse the order", NULL },
	POPT_TABLEEND,
};

static const struct poptOption comparison_options[] = {
	{ "fail-over", '\0', POPT_ARG_STRING, NULL, FAIL_OVER,
	  "exit with 2 if a share grew by more than this, beyond noise", "POINTS" },
	{ "fail-over-time", '\0', POPT_ARG_STRING, NULL, FAIL_OVER_TIME,
	  "exit with 2 if a time grew by more than this much of the old total, beyond noise",
	  "PERCENT" },
	POPT_TABLEEND,
};

static const struct poptOption output_options[] = {
	{ "output-file", 'o', POPT_ARG_STRING, NULL, 'o', "write the report to this file", "FILE" },
	{ "json", '\0', POPT_ARG_NONE, NULL, JSON, "print one JSON object", NULL },
	{ "xml", 'X', POPT_ARG_NONE, NULL, 'X', "print the symbols as OProfile's XML", NULL },
	POPT_TABLEEND,
};

static const struct poptOption other_options[] = {
	OP_STANDARD_OPTIONS('?', '\0'),
	POPT_TABLEEND,
};

static const struct poptOption report_options[] = {
	OP_INCLUDE_OPTIONS(common_options, OP_COMMON_OPTIONS),
	OP_INCLUDE_OPTIONS(other_reports, "Other reports:"),
	OP_INCLUDE_OPTIONS(layout_options, "Columns and order:"),
	OP_INCLUDE_OPTIONS(comparison_options, "Comparing { OLD } { NEW }:"),
	OP_INCLUDE_OPTIONS(output_options, "Output:"),
	OP_INCLUDE_OPTIONS(op_selection_options, "Selecting and merging:"),
	OP_INCLUDE_OPTIONS(op_source_options, "Finding samples and binaries:"),
	OP_INCLUDE_OPTIONS(other_options, "Other options:"),
	POPT_TABLEEND,
};

/* These names are in the order of enum op_sort_key. */
static const char *const sort_choices[] = { "sample", "image", "app-name", "symbol",
					    "debug",  "vma",   NULL };

static void take_sort_key(void *order, int choice)
{
	op_sort_order_add(order, choice);
}

static int take_limit(const char *name, const char *value, struct op_error *err,
		      struct limit *limit)
{
	limit->is_set = true;
	return op_option_percent(name, value, err, &limit->percent);
}

static int take_option(void *context, int option, const char *value, struct op_error *err)
{
	struct options *options = context;
	const struct {
		int option;
		bool *flag;
	} flags[] = {
		{ 'l', &options->symbols },	   { 'd', &options->details },
		{ 'g', &options->debug_info },	   { 'w', &options->show_address },
		{ 'a', &options->accumulated },	   { 'r', &options->order.reverse },
		{ '%', &options->global_percent }, { 'f', &options->long_filenames },
		{ 'n', &options->no_header },	   { JSON, &options->json },
		{ STATS, &options->stats },	   { 'X', &options->xml },
		{ 'c', &options->call_graph },	   { INCLUSIVE, &options->inclusive },
		{ TIME, &options->time },	   { WAITS, &options->waits },
		{ LINES, &options->lines },
	};

	for (size_t i = 0; i < OP_COUNT_OF(flags); i++) {
		if (flags[i].option == option) {
			*flags[i].flag = true;
			return 0;
		}
	}
	if (option == DATA) {
		options->shared.profile.data = options->symbols = true;
		return 0;
	}
	if (option == BY)
		return op_report_take_by(&options->shared, value, err);
	if (option == TIMELINE) {
		options->shared.profile.timeline = true;
		return 0;
	}
	if (option == 's')
		return op_option_each_choice("--sort", value, sort_choices, take_sort_key,
					     &options->order, err);
	if (option == FAIL_OVER)
		return take_limit("--fail-over", value, err,
				  &options->fail_over[OP_CHANGE_OF_SHARE]);
	if (option == FAIL_OVER_TIME)
		return take_limit("--fail-over-time", value, err,
				  &options->fail_over[OP_CHANGE_OF_TIME]);
	if (option != 'o')
		return op_report_take_option(&options->shared, option, value, err);
	options->output_file = value;
	return 0;
}

static const struct op_command command = {
	.synopsis = "[OPTION...] [PROFILE SPECIFICATION]",
	.summary = "Show where the samples of a profile fell, by image, symbol or address.",
	.example = "  opreport                              # the busiest programs and libraries\n"
		   "  opreport -l -t 1                      # the functions with at least 1%\n"
		   "  opreport -l program:xz since:1h       # one program's last hour\n"
		   "  opreport -l { session:previous } { }  # what changed since the last run",
	.options = report_options,
	.tags = op_tags,
	.take_option = take_option,
};

static bool sorts_by(const struct op_sort_order *order, enum op_sort_key key)
{
	for (size_t i = 0; i < order->key_count; i++) {
		if (order->keys[i] == key)
			return true;
	}
	return false;
}

static int check_combinations(const struct options *options, struct op_error *err)
{
	const struct op_profile_options *profile = &options->shared.profile;
	const char *add_symbols = "Add -l to list the symbols.";
	const char *add_sides = "Add them, as in { session:previous } { session:current }.";
	bool summary = !options->symbols, compare = options_compare(options);
	const struct {
		bool refused;
		const char *message, *hint;
	} rules[] = {
		{ profile->data &&
			  (options->details || options->debug_info || options->show_address ||
			   options->accumulated || options->xml || options_need_stacks(options)),
		  "--data cannot be used with -a, -c, -d, -g, -w, --inclusive, --lines or --xml",
		  "Leave them out, or list the code that was sampled with -l." },
		{ (profile->by || profile->timeline) &&
			  (options->details || options->debug_info || options->show_address ||
			   options->accumulated || options->xml || options_need_stacks(options) ||
			   profile->data || options->waits),
		  "--by and --timeline cannot be used with -a, -c, -d, -g, -w, --data, --inclusive, --lines, --waits or --xml",
		  "Select what they showed with program:, thread:, cgroup: or since:, in a report of its own." },
		{ (profile->by || profile->timeline) && compare,
		  "--by and --timeline cannot be used with { old } { new }",
		  "Report each of the two on its own." },
		{ profile->timeline && (options->symbols || options->stats),
		  "--timeline cannot be used with --symbols or --stats",
		  "Report on one of its rows with since: and until:." },
		{ profile->data && compare, "--data cannot be used with { old } { new }",
		  "Report each of the two on its own." },
		{ options->waits &&
			  (options->details || options->debug_info || options->show_address ||
			   options->accumulated || options->xml || options_need_stacks(options) ||
			   profile->data || options->order.key_count),
		  "--waits cannot be used with -a, -c, -d, -g, -s, -w, --data, --inclusive, --lines or --xml",
		  "Leave them out, or use them with event:OFF_CPU in place of --waits." },
		{ options->waits && (profile->included_symbols.len ||
				     profile->excluded_symbols.len || profile->exclude_dependent),
		  "--waits cannot be used with -e, -i or -x, since every wait ends in the kernel",
		  "Choose waits by their callers, with --focus and --ignore." },
		{ options->waits && compare, "--waits cannot be used with { old } { new }",
		  "Compare the waiting with --time --inclusive event:OFF_CPU." },
		{ options->lines &&
			  (options->details || options->xml || options_need_stacks(options)),
		  "--lines cannot be used with -c, -d, --inclusive or --xml",
		  "Leave it out. -g adds source lines to a list of symbols or addresses." },
		{ options->lines && compare, "--lines cannot be used with { old } { new }",
		  "Lines move between builds: compare symbols, with -l." },
		{ options->time && options->xml, "--time cannot be used with --xml",
		  "Leave it out: XML holds plain counts." },
		{ compare && options->accumulated && (options->time || options->inclusive),
		  "--accumulated cannot be used in a comparison with --time or --inclusive",
		  "Leave it out." },
		{ summary && options->debug_info, "--debug-info needs --symbols", add_symbols },
		{ summary && options->show_address, "--show-address needs --symbols", add_symbols },
		{ summary && options->accumulated, "--accumulated needs --symbols", add_symbols },
		{ summary && profile->included_symbols.len, "--include-symbols needs --symbols",
		  add_symbols },
		{ summary && profile->excluded_symbols.len, "--exclude-symbols needs --symbols",
		  add_symbols },
		{ summary && sorts_by(&options->order, OP_SORT_VMA), "--sort=vma needs --symbols",
		  add_symbols },
		{ options->xml && (options->accumulated || options->global_percent),
		  "--xml cannot be used with --accumulated or --global-percent",
		  "Leave them out: XML holds plain counts." },
		{ !summary && !options->details && !options->call_graph && !profile->data &&
			  !profile->by && options->global_percent,
		  "--global-percent with --symbols needs --details or --callgraph",
		  "Symbols are already shares of the grand total: leave it out, or add -d." },
		{ options->json && options->accumulated, "--accumulated cannot be used with --json",
		  "Leave it out, and add up the rows." },
		{ options->json && options->global_percent,
		  "--global-percent cannot be used with --json",
		  "Leave it out: every share in JSON is of the grand total." },
		{ options->xml && (options->json || options->stats),
		  "--xml cannot be used with --json or --stats", "Choose one of them." },
		{ options->call_graph && options->details,
		  "--callgraph cannot be used with --details", "Choose one of them." },
		{ options->inclusive && (options->details || options->xml),
		  "--inclusive cannot be used with --details or --xml",
		  "Use it with --symbols, --callgraph or --json." },
		{ compare && options->call_graph, "--callgraph cannot be used with { old } { new }",
		  "Compare with --inclusive, or what ran below one function with -l --focus=SYMBOL." },
		{ compare && options->xml, "--xml cannot be used with { old } { new }",
		  "Use --json, or report each of the two on its own." },
		{ compare && options->details, "--details cannot be used with { old } { new }",
		  "Addresses move between builds: compare symbols, with -l." },
		{ compare && options->stats, "--stats cannot be used with { old } { new }",
		  "Use --json, which has the accounting of both." },
		{ !compare && options->fail_over[OP_CHANGE_OF_TIME].is_set,
		  "--fail-over-time needs two profiles to compare", add_sides },
		{ !compare && options->fail_over[OP_CHANGE_OF_SHARE].is_set,
		  "--fail-over needs two profiles to compare", add_sides },
	};

	for (size_t i = 0; i < OP_COUNT_OF(rules); i++) {
		if (rules[i].refused)
			return op_hint(err, op_fail(err, EINVAL, "%s", rules[i].message), "%s",
				       rules[i].hint);
	}
	return 0;
}

/* --waits shows one event, with a column for each state and for nothing else. */
static int select_waiting(struct op_report_options *shared, struct op_error *err)
{
	op_strings *events = &shared->specs.sides[0].events;

	shared->profile.detail = OP_DETAIL_STACKS;
	shared->profile.split_each_event = true;
	for (int axis = 0; axis < OP_AXIS_COUNT; axis++)
		shared->profile.merge.axes[axis] = axis != OP_AXIS_STATE;
	/* Its rows are a runtime's functions anyway, and what they waited in is native. */
	if (shared->profile.frames == OP_FRAMES_RUNTIME)
		shared->profile.frames = OP_FRAMES_ALL;
	return events->len || op_array_push(events, OP_WAITING_EVENT) ? 0 : op_fail_memory(err);
}

int options_parse(int argc, char **argv, struct op_error *err, struct options *options)
{
	op_report_options_init(&options->shared);
	int result = op_command_parse(&command, argc, argv, options, err, &options->line);

	if (result)
		return result;
	options->argv = argv;
	options->symbols |= options->details || options->xml || options_need_stacks(options);
	options->symbols |= options->lines;
	options->debug_info |= options->lines;
	options->time |= options->fail_over[OP_CHANGE_OF_TIME].is_set;
	options->show_address |= options->details;
	options->order.full_paths = options->long_filenames;
	options->shared.profile.joins_counts = true;
	options->shared.profile.detail = options->symbols ? OP_DETAIL_ADDRESSES : OP_DETAIL_IMAGES;
	if (options_need_stacks(options)) {
		options->shared.profile.detail = OP_DETAIL_STACKS;
		options->shared.profile.keep_whole_graph = true;
	}
	options->shared.profile.split_each_event = options->json;
	options->shared.profile.split_every_axis = options->xml;
	OP_TRY(op_report_options_finish(&options->shared, &options->line.words, err));
	/*
	 * Comparisons merge threads and CPUs, since those of one run do not match those of another.
	 * --stats, --by and --timeline show only totals.
	 */
	bool merge = options_compare(options) || (options->stats && !options->json) ||
		     options->shared.profile.by || options->shared.profile.timeline;

	for (int axis = 0; merge && axis < OP_AXIS_COUNT; axis++)
		options->shared.profile.merge.axes[axis] = true;
	/* OProfile's XML schema has no place for thread states or cgroups, so --xml merges them. */
	options->shared.profile.merge.axes[OP_AXIS_STATE] |= options->xml;
	options->shared.profile.merge.axes[OP_AXIS_CGROUP] |= options->xml;
	if (options->waits)
		OP_TRY(select_waiting(&options->shared, err));
	return check_combinations(options, err);
}

bool options_need_lines(const struct options *options)
{
	return options->debug_info ||
	       (options->symbols && sorts_by(&options->order, OP_SORT_DEBUG));
}

void options_deinit(struct options *options)
{
	op_report_options_deinit(&options->shared);
	op_command_line_deinit(&options->line);
}
