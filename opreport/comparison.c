// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/comparison.h"

#include "libcli/messages.h"
#include "opreport/common/verdict.h"
#include "opreport/json/json.h"
#include "opreport/text/text.h"

static const char *const side_names[OP_SIDES] = { "old", "new" };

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
		op_print_note("The %s profile has %s samples of %s%s.", side_names[side],
			      op_format_count(class->total.count).text, class->event->about.key,
			      time);
	}
	op_report_print_caveats(profile);
}

static int load_side(struct options *options, enum op_side side, struct op_error *err,
		     struct sides *sides)
{
	const struct op_profile_options *loaded = &options->shared.profile;
	struct op_table_options shape = { .grouping =
						  options->symbols ? OP_BY_FUNCTION : OP_BY_IMAGE,
					  .demangle = loaded->demangle };

	OP_TRY(op_report_load(&options->shared, side, err, &sides->profiles[side]));
	OP_TRY(op_profile_require_samples(sides->profiles[side], &options->shared.specs.sides[side],
					  err));
	print_totals(sides->profiles[side], side);
	OP_TRY(op_table_build(sides->profiles[side], &shape, err, &sides->tables[side]));
	if (options_need_lines(options))
		OP_TRY(op_table_locate(&sides->tables[side], loaded->finder, loaded->notices, err));
	return 0;
}

static int load_sides(struct options *options, struct op_error *err, struct sides *sides)
{
	for (int side = 0; side < OP_SIDES; side++) {
		int result = load_side(options, side, err, sides);

		if (result < 0) {
			struct op_error cause = *err;

			op_error_set(err, 0, "the %s profile: %s", side_names[side], cause.message);
			return op_hint(err, result, "%s", cause.hint);
		}
	}
	return 0;
}

int run_comparison(struct options *options, struct op_error *err)
{
	OP_AUTO(sides_deinit) struct sides sides = { 0 };
	OP_AUTO(report_deinit)
	struct report report = { .options = options, .comparison = &sides.comparison };

	OP_TRY(load_sides(options, err, &sides));
	OP_TRY(op_compare(sides.tables, options->shared.profile.notices, err, &sides.comparison,
			  &report.table));
	report.profile = sides.profiles[OP_NEW];
	op_comparison_apply_threshold(&sides.comparison, &report.table, options->shared.threshold);
	op_table_sort(&report.table, options->order);

	OP_TRY(op_output_open(options->output_file, err, &report.out));
	if (options->json)
		print_comparison_json(&report);
	else if (options->symbols)
		print_symbols(&report);
	else
		print_summary(&report);
	OP_TRY(op_output_close(&report.out, err));
	OP_TRY(print_verdict(&report, err));
	return count_verdict(&report).failed ? EXIT_SHARE_GREW : 0;
}
