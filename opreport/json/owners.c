// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes the rows of --by as JSON. json.h declares the function. */
#include "opreport/json/json.h"

static void add_owner(struct report *report, const struct op_owner_row *row,
		      const struct op_cell *cell)
{
	const struct op_class *class = &report->profile->classes.items[cell->class_index];
	struct op_json *json = &report->json;

	op_json_newline(json, 2);
	op_json_begin_object(json, NULL);
	op_json_string(json, "event", class->event->about.key);
	op_json_string(json, "name", row->name);
	if (row->pid)
		op_json_uint(json, "pid", row->pid);
	else if (report->profile->owners.kind == OP_OWNER_PROCESS)
		op_json_null(json, "pid");
	json_add_tally(report, cell->tally, class);
	if (report->options->symbols)
		json_add_nested_functions(report, &row->functions, cell->class_index);
	op_json_end_object(json);
}

void json_add_owner_rows(struct report *report)
{
	for (size_t i = 0; i < report->owners.rows.len && op_output_continue(&report->out); i++) {
		const struct op_owner_row *row = report->owners.rows.items[i];

		for (const struct op_cell *cell = row->cells; cell; cell = cell->next) {
			if (cell->tally.count)
				add_owner(report, row, cell);
		}
	}
}
