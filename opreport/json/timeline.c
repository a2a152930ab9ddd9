// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes the rows of --timeline as JSON. json.h declares the function. */
#include "opreport/json/json.h"

static void add_busiest(struct report *report, const struct op_timeline_row *row)
{
	struct op_json *json = &report->json;

	op_json_begin_array(json, "busiest");
	for (size_t i = 0; i < row->shares.len; i++) {
		const struct op_timeline_share *share = &row->shares.items[i];
		const double percent = op_tally_percent(share->tally, row->total);

		if (percent < report->options->shared.threshold)
			break;
		op_json_begin_object(json, NULL);
		op_json_string(json, "name", share->name);
		op_json_uint(json, "samples", share->tally.count);
		op_json_uint(json, "weight", share->tally.weight);
		op_json_real(json, "percent", percent);
		op_json_end_object(json);
	}
	op_json_end_array(json);
}

static void add_interval(struct report *report, const struct op_class *class,
			 const struct op_timeline_row *row)
{
	struct op_json *json = &report->json;

	op_json_newline(json, 2);
	op_json_begin_object(json, NULL);
	op_json_string(json, "event", class->event->about.key);
	op_json_int(json, "start_ns", row->start);
	op_json_int(json, "end_ns", row->end);
	op_json_uint(json, "duration_ns", row->duration_ns);
	op_json_uint(json, "windows", row->window_count);
	op_json_uint(json, "busy_ns", row->machine.busy_ns);
	op_json_uint(json, "idle_ns", row->machine.idle_ns);
	op_json_uint(json, "steal_ns", row->machine.steal_ns);
	json_add_tally(report, row->total, class);
	if (has_time_unit(class))
		op_json_real(json, "load", op_timeline_load(row));
	else
		op_json_null(json, "load");
	add_busiest(report, row);
	op_json_end_object(json);
}

void json_add_timeline_rows(struct report *report)
{
	for (size_t i = 0; i < report->timelines.len; i++) {
		const struct op_timeline_table *table = &report->timelines.items[i];

		for (size_t j = 0; j < table->rows.len && op_output_continue(&report->out); j++)
			add_interval(report, &report->profile->classes.items[i],
				     &table->rows.items[j]);
	}
}
