// SPDX-License-Identifier: GPL-2.0-or-later
/* --json for { old } { new }. Keys may be added, but those that exist keep their meaning. */
#include <inttypes.h>

#include "libutil/escape.h"
#include "opreport/comparison.h"
#include "opreport/json.h"

static const char *const side_keys[OP_SIDES] = { "old", "new" };

static void add_real(struct op_buffer *text, const char *key, bool known, double value)
{
	if (known)
		op_buffer_printf(text, ", \"%s\": %.6f", key, value);
	else
		add_string(text, key, NULL);
}

static void add_flag(struct op_buffer *text, const char *key, bool value)
{
	op_buffer_printf(text, ", \"%s\": %s", key, value ? "true" : "false");
}

static bool side_weighs_time(const struct report *report, enum op_side side, size_t class_index)
{
	return weighs_time(&report->comparison->profiles[side]->classes.items[class_index]);
}

static void add_side(struct report *report, const struct op_row *row, size_t class_index,
		     enum op_side side)
{
	static const struct op_id unknown;
	const struct op_compared_row *compared = op_row_compared(row);
	const struct op_image_ref *image = compared->images[side];
	struct op_tally tally = compared->changes[class_index].sides[side].tally;
	struct op_buffer *text = &report->out.text;

	op_buffer_printf(text, ", \"%s\": {\"samples\": %" PRIu64, side_keys[side], tally.count);
	add_number(text, "weight", tally.weight);
	add_real(text, "percent", true,
		 op_compared_percent(report->comparison, row, class_index, side));
	if (side_weighs_time(report, side, class_index))
		add_number(text, "time_ns", tally.weight);
	else
		add_string(text, "time_ns", NULL);
	if (row->image_ref)
		add_build_id(text, "build_id", image && !image->collides ? &image->id : &unknown);
	op_buffer_printf(text, "}");
}

static void add_change(struct report *report, const struct op_row *row, size_t class_index)
{
	const struct op_difference *change = &op_row_compared(row)->changes[class_index];
	uint64_t old = change->sides[OP_OLD].tally.weight, new = change->sides[OP_NEW].tally.weight;
	struct op_buffer *text = &report->out.text;
	double relative = 0;
	bool has_relative = op_relative_change(report->comparison, row, class_index, &relative);

	op_buffer_printf(text, ", \"change\": {\"points\": %.6f", change->points.estimate);
	add_real(text, "low", change->judged, change->points.low);
	add_real(text, "high", change->judged, change->points.high);
	add_real(text, "relative", has_relative, relative);
	if (side_weighs_time(report, OP_OLD, class_index) &&
	    side_weighs_time(report, OP_NEW, class_index))
		op_buffer_printf(text, ", \"time_ns\": %s%" PRIu64, new < old ? "-" : "",
				 new < old ? old - new : new - old);
	else
		add_string(text, "time_ns", NULL);
	op_buffer_printf(text, "}");
	add_flag(text, "significant", op_difference_significant(change));
	add_flag(text, "failed", change_fails(report->options, change));
}

static void add_rows(struct report *report, const op_rows *rows, const char **separator)
{
	struct op_buffer *text = &report->out.text;

	for (size_t i = 0; i < rows->len && op_output_continue(&report->out); i++) {
		const struct op_row *row = rows->items[i];

		for (const struct op_cell *cell = row->cells; cell; cell = cell->next) {
			size_t class = cell->class_index;

			if (!cell->tally.count)
				continue;
			op_buffer_printf(text, "%s\n  {\"event\": ", *separator);
			*separator = ",";
			op_escape_json(text,
				       report->profile->classes.items[class].event->about.key);
			add_string(text, "app", row->app->path);
			if (row->image_ref)
				add_string(text, "image", row->image_ref->path);
			if (report->options->symbols)
				add_function(report, row);
			add_side(report, row, class, OP_OLD);
			add_side(report, row, class, OP_NEW);
			add_change(report, row, class);
			op_buffer_printf(text, "}");
		}
	}
}

static void add_verdict(struct report *report)
{
	struct verdict verdict = count_verdict(report);
	struct op_buffer *text = &report->out.text;

	op_buffer_printf(text, ",\n \"comparison\": {\"confidence\": %g", 1 - OP_FALSE_ALARM_RATE);
	add_number(text, "tests", report->comparison->tests);
	add_flag(text, "significant", verdict.significant);
	add_real(text, "fail_over", report->options->has_fail_over, report->options->fail_over);
	add_flag(text, "failed", verdict.failed);
	op_buffer_printf(text, "}");
}

void print_comparison_json(struct report *report)
{
	const op_rows *rows = &report->table.rows;
	struct op_buffer *text = &report->out.text;
	const char *separator = "";

	op_buffer_printf(text, "{\"schema\": 1");
	add_verdict(report);
	for (int side = 0; side < OP_SIDES; side++) {
		const struct op_profile *profile = report->comparison->profiles[side];

		op_buffer_printf(text, ",\n \"%s\": {\"samples\": %" PRIu64, side_keys[side],
				 profile->accounting.shown);
		add_profile(text, profile);
		op_buffer_printf(text, "}");
	}
	op_buffer_printf(text, ",\n \"%s\": [", report->options->symbols ? "rows" : "apps");
	add_rows(report, rows, &separator);
	if (!report->options->symbols) {
		op_buffer_printf(text, "],\n \"rows\": [");
		separator = "";
		for (size_t i = 0; i < rows->len; i++)
			add_rows(report, &rows->items[i]->children, &separator);
	}
	op_buffer_printf(text, "]}\n");
}
