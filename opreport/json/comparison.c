// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes --json for { old } { new }. json.h declares the function. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "opreport/common/verdict.h"
#include "opreport/json/json.h"

static const char *const side_keys[OP_SIDES] = { "old", "new" };

static void add_real_or_null(struct op_json *json, const char *key, bool known, double value)
{
	if (known)
		op_json_real(json, key, value);
	else
		op_json_null(json, key);
}

/* The difference of two uint64_t may not fit an int64_t, so its sign and size are written apart. */
static void add_difference(struct op_json *json, const char *key, uint64_t before, uint64_t after)
{
	char digits[32];

	snprintf(digits, sizeof(digits), "%s%" PRIu64, after < before ? "-" : "",
		 after < before ? before - after : after - before);
	op_json_number(json, key, digits);
}

static bool side_has_time_unit(const struct report *report, enum op_side side, size_t class_index)
{
	return has_time_unit(&report->comparison->profiles[side]->classes.items[class_index]);
}

static void add_time(struct report *report, const char *key, struct op_tally tally,
		     enum op_side side, size_t class_index)
{
	if (side_has_time_unit(report, side, class_index))
		op_json_uint(&report->json, key, tally.weight);
	else
		op_json_null(&report->json, key);
}

static void add_side(struct report *report, const struct op_row *row, size_t class_index,
		     enum op_side side)
{
	static const struct op_id unknown;
	const struct op_compared_row *compared = op_row_compared(row);
	const struct op_image_ref *image = compared->images[side];
	const struct op_comparison *comparison = report->comparison;
	const struct op_tally own = compared->changes[class_index].own[side];
	const struct op_tally below = compared->changes[class_index].sides[side].tally;
	struct op_json *json = &report->json;

	op_json_begin_object(json, side_keys[side]);
	op_json_uint(json, "samples", own.count);
	op_json_uint(json, "weight", own.weight);
	op_json_real(json, "percent",
		     op_tally_percent(own, comparison->totals[class_index].own[side]));
	add_time(report, "time_ns", own, side, class_index);
	if (comparison->inclusive) {
		op_json_uint(json, "inclusive", below.count);
		op_json_uint(json, "inclusive_weight", below.weight);
		op_json_real(json, "inclusive_percent",
			     op_compared_percent(comparison, row, class_index, side));
		add_time(report, "inclusive_time_ns", below, side, class_index);
	}
	if (row->image_ref)
		json_add_build_id(json, "build_id",
				  image && !image->collides ? &image->id : &unknown);
	op_json_end_object(json);
}

/* A bound can lie beyond what any integer type holds, so it is printed from the double. */
static void add_time_bound(struct op_json *json, const char *key, bool known, double nanoseconds)
{
	char digits[64];

	snprintf(digits, sizeof(digits), "%.0f", nanoseconds);
	if (known && isfinite(nanoseconds))
		op_json_number(json, key, digits);
	else
		op_json_null(json, key);
}

static void add_time_bounds(struct op_json *json, const struct op_difference *change)
{
	add_time_bound(json, "time_low_ns", change->judged, change->weight.low);
	add_time_bound(json, "time_high_ns", change->judged, change->weight.high);
}

static void add_change(struct report *report, const struct op_row *row, size_t class_index)
{
	const struct op_difference *change = &op_row_compared(row)->changes[class_index];
	uint64_t old = change->sides[OP_OLD].tally.weight, new = change->sides[OP_NEW].tally.weight;
	struct op_json *json = &report->json;
	double relative = 0;
	bool has_relative = op_relative_change(report->comparison, row, class_index,
					       OP_CHANGE_OF_SHARE, &relative);

	op_json_begin_object(json, "change");
	op_json_real(json, "points", change->points.estimate);
	add_real_or_null(json, "low", change->judged, change->points.low);
	add_real_or_null(json, "high", change->judged, change->points.high);
	add_real_or_null(json, "relative", has_relative, relative);
	if (side_has_time_unit(report, OP_OLD, class_index) &&
	    side_has_time_unit(report, OP_NEW, class_index))
		add_difference(json, "time_ns", old, new);
	else
		op_json_null(json, "time_ns");
	if (report->options->time) {
		add_time_bounds(json, change);
		has_relative = op_relative_change(report->comparison, row, class_index,
						  OP_CHANGE_OF_TIME, &relative);
		add_real_or_null(json, "time_relative", has_relative, relative);
	}
	op_json_end_object(json);
	op_json_bool(json, "significant",
		     op_difference_significant(change, options_measure(report->options)));
	op_json_bool(json, "failed", row_fails(report, row, class_index));
}

static void add_rows(struct report *report, const op_rows *rows)
{
	struct op_json *json = &report->json;

	for (size_t i = 0; i < rows->len && op_output_continue(&report->out); i++) {
		const struct op_row *row = rows->items[i];

		for (const struct op_cell *cell = row->cells; cell; cell = cell->next) {
			size_t class = cell->class_index;

			if (!cell->tally.count)
				continue;
			op_json_newline(json, 2);
			op_json_begin_object(json, NULL);
			op_json_string(json, "event",
				       report->profile->classes.items[class].event->about.key);
			op_json_string(json, "app", row->app->path);
			if (row->image_ref)
				op_json_string(json, "image", row->image_ref->path);
			if (report->options->symbols)
				json_add_function(report, row);
			add_side(report, row, class, OP_OLD);
			add_side(report, row, class, OP_NEW);
			add_change(report, row, class);
			op_json_end_object(json);
		}
	}
}

static void add_time_totals(struct report *report)
{
	struct op_json *json = &report->json;

	op_json_begin_array(json, "totals");
	for (size_t i = 0; i < report->comparison->class_count; i++) {
		const struct op_difference *total = &report->comparison->totals[i];

		op_json_begin_object(json, NULL);
		op_json_string(json, "event", report->profile->classes.items[i].event->about.key);
		add_difference(json, "time_ns", total->sides[OP_OLD].tally.weight,
			       total->sides[OP_NEW].tally.weight);
		add_time_bounds(json, total);
		op_json_end_object(json);
	}
	op_json_end_array(json);
}

static void add_verdict(struct report *report)
{
	const struct limit *share = &report->options->fail_over[OP_CHANGE_OF_SHARE];
	const struct limit *time = &report->options->fail_over[OP_CHANGE_OF_TIME];
	struct op_json *json = &report->json;
	char confidence[32];

	snprintf(confidence, sizeof(confidence), "%g", 1 - OP_FALSE_ALARM_RATE);
	op_json_newline(json, 1);
	op_json_begin_object(json, "comparison");
	op_json_number(json, "confidence", confidence);
	op_json_uint(json, "tests", report->comparison->tests);
	op_json_bool(json, "significant", comparison_is_significant(report));
	add_real_or_null(json, "fail_over", share->is_set, share->percent);
	op_json_bool(json, "failed", comparison_fails(report));
	if (report->options->time) {
		add_real_or_null(json, "fail_over_time", time->is_set, time->percent);
		add_time_totals(report);
	}
	op_json_end_object(json);
}

void print_comparison_json(struct report *report)
{
	const op_rows *rows = &report->table.rows;
	struct op_json *json = json_begin_report(report);

	add_verdict(report);
	for (int side = 0; side < OP_SIDES; side++) {
		const struct op_profile *profile = report->comparison->profiles[side];

		op_json_newline(json, 1);
		op_json_begin_object(json, side_keys[side]);
		op_json_uint(json, "samples", profile->accounting.shown);
		json_add_profile(json, profile);
		op_json_end_object(json);
	}
	op_json_newline(json, 1);
	op_json_begin_array(json, report->options->symbols ? "rows" : "apps");
	add_rows(report, rows);
	if (!report->options->symbols) {
		op_json_end_array(json);
		op_json_newline(json, 1);
		op_json_begin_array(json, "rows");
		for (size_t i = 0; i < rows->len; i++)
			add_rows(report, &rows->items[i]->children);
	}
	op_json_end_array(json);
	json_end_report(report);
}
