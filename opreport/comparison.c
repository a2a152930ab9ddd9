// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/comparison.h"

#include "libcli/messages.h"
#include "libcli/two_profiles.h"
#include "libprofile/compare/sides.h"
#include "opreport/common/layout.h"
#include "opreport/common/verdict.h"
#include "opreport/json/json.h"
#include "opreport/text/text.h"

/*
 * The two profiles and their tables. A comparison's report points into them, so they must outlive
 * it.
 */
struct sides {
	struct op_profile *profiles[OP_SIDES];
	struct op_table tables[OP_SIDES];
	struct op_comparison comparison;
};

static void sides_deinit(struct sides *sides)
{
	op_comparison_deinit(&sides->comparison);
	for (int side = 0; side < OP_SIDES; side++) {
		op_table_deinit(&sides->tables[side]);
		op_profile_destroy(sides->profiles[side]);
	}
}

static void print_totals(const struct op_profile *profile, enum op_side side)
{
	for (size_t i = 0; i < profile->classes.len; i++) {
		const struct op_class *class = &profile->classes.items[i];
		char time[32] = "";

		if (has_time_unit(class))
			snprintf(time, sizeof(time), ", %.3f s",
				 (double)class->total.weight / OP_NS_PER_SECOND);
		op_print_note("The %s profile has %s %s of %s%s.", op_side_names[side],
			      op_format_count(class->total.count).text,
			      class->event->is_counted ? "events" : "samples",
			      class->event->about.key, time);
	}
	op_report_print_caveats(profile);
}

static int require_samples(const struct options *options, const struct sides *sides,
			   enum op_side side, struct op_error *err)
{
	return op_profile_require_samples(sides->profiles[side], &options->shared.specs.sides[side],
					  err);
}

static int require_comparable(const struct options *options, const struct op_profile *profile,
			      struct op_error *err)
{
	if (options->inclusive && profile->classes.len &&
	    !op_profile_has_graph(profile, OP_GRAPH_STACKS))
		return op_fail_without_stacks("--inclusive", err);
	for (size_t i = 0; options->time && i < profile->classes.len; i++) {
		if (!has_time_unit(&profile->classes.items[i]))
			return fail_without_time(profile, &profile->classes.items[i], err);
	}
	return 0;
}

static int load_side(struct options *options, enum op_side side, struct op_error *err,
		     struct sides *sides)
{
	OP_TRY(op_report_load(&options->shared, side, err, &sides->profiles[side]));

	const struct op_profile *profile = sides->profiles[side];

	/* A symbol filter may empty one side, as long as it leaves something on the other. */
	if (!op_profile_was_filtered_by_symbol(profile))
		OP_TRY(require_samples(options, sides, side, err));
	OP_TRY(require_comparable(options, profile, err));
	print_totals(profile, side);
	if (options->inclusive)
		op_report_print_stack_caveats(profile);
	return 0;
}

static int compare_tables(const struct options *options, struct op_error *err, struct sides *sides,
			  struct op_table *ret)
{
	const struct op_profile_options *loaded = &options->shared.profile;
	const struct op_table_options shape = { .grouping = options->symbols ? OP_BY_FUNCTION :
									       OP_BY_IMAGE,
						.demangle = loaded->demangle };

	for (int side = 0; side < OP_SIDES; side++) {
		OP_TRY(op_table_build(sides->profiles[side], &shape, err, &sides->tables[side]));
		if (options_need_lines(options))
			OP_TRY(op_table_locate(&sides->tables[side], loaded->finder,
					       loaded->notices, err));
	}
	return op_compare(sides->tables, loaded->notices, err, &sides->comparison, ret);
}

static int compare_sides(struct options *options, struct op_error *err, struct sides *sides,
			 struct op_table *ret)
{
	const struct op_profile_options *loaded = &options->shared.profile;

	for (int side = 0; side < OP_SIDES; side++)
		OP_TRY(op_blame_side(side, load_side(options, side, err, sides), err));
	OP_TRY(op_align_sides(sides->profiles, loaded->notices, err));
	for (int side = 0; side < OP_SIDES; side++) {
		if (!sides->profiles[side]->classes.len)
			return op_blame_side(side, require_samples(options, sides, side, err), err);
	}
	if (options->inclusive)
		OP_TRY(op_compare_inclusive(sides->profiles, loaded, options_need_lines(options),
					    err, &sides->comparison, ret));
	else
		OP_TRY(compare_tables(options, err, sides, ret));
	return ret->rows.len ?
		       0 :
		       op_blame_side(OP_OLD, require_samples(options, sides, OP_OLD, err), err);
}

static void mention_empty_sides(const struct report *report)
{
	const struct op_comparison *comparison = report->comparison;

	for (size_t i = 0; i < comparison->class_count; i++) {
		const struct op_class *class = &report->profile->classes.items[i];
		const bool time_would_help = !report->options->time && has_time_unit(class);

		for (int side = 0; side < OP_SIDES; side++) {
			if (!comparison->totals[i].sides[side].tally.count)
				op_print_note(
					"The filters leave the %s profile no samples of %s.%s",
					op_side_names[side], class->event->about.key,
					time_would_help ?
						" Shares of nothing cannot be judged, but --time can judge the times." :
						"");
		}
	}
}

int run_comparison(struct options *options, struct op_error *err)
{
	OP_AUTO(sides_deinit) struct sides sides = { 0 };
	OP_AUTO(report_deinit)
	struct report report = { .options = options, .comparison = &sides.comparison };

	OP_TRY(compare_sides(options, err, &sides, &report.table));
	report.profile = sides.profiles[OP_NEW];
	mention_empty_sides(&report);
	if (options->time)
		op_mention_unequal_lengths(sides.profiles[OP_OLD], sides.profiles[OP_NEW]);
	op_comparison_apply_threshold(&sides.comparison, &report.table, options_measure(options),
				      options->shared.threshold);
	op_comparison_sort(&report.table, options_measure(options), options->order);

	OP_TRY(op_output_open(options->output_file, err, &report.out));
	if (options->json)
		print_comparison_json(&report);
	else if (options->symbols)
		print_symbols(&report);
	else
		print_summary(&report);
	OP_TRY(op_output_close(&report.out, err));
	OP_TRY(print_verdict(&report, err));
	return comparison_fails(&report) ? EXIT_ROW_GREW : 0;
}
