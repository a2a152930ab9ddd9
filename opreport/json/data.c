// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes the rows of --data as JSON. json.h declares the functions. */
#include "opreport/json/json.h"

void json_add_nested_functions(struct report *report, const struct op_table *functions,
			       size_t class_index)
{
	const struct op_class *class = &report->profile->classes.items[class_index];
	struct op_json *json = &report->json;

	op_json_begin_array(json, "functions");
	for (size_t i = 0; i < functions->rows.len; i++) {
		const struct op_row *row = functions->rows.items[i];
		const struct op_cell *own = find_cell(row->cells, class_index);

		if (!own)
			continue;
		op_json_begin_object(json, NULL);
		op_json_string(json, "image", row->image_ref->path);
		json_add_function(report, row);
		json_add_tally(report, own->tally, class);
		op_json_end_object(json);
	}
	op_json_end_array(json);
}

static void add_datum(struct report *report, const struct op_data_row *datum,
		      const struct op_cell *cell)
{
	const struct op_class *class = &report->profile->classes.items[cell->class_index];
	struct op_json *json = &report->json;

	json_begin_row(report, class, datum->key.app, datum->key.image_ref);
	op_json_string(json, "variable", datum->name);
	op_json_string(json, "mapping", datum->key.mapping);
	if (op_data_row_is_time(datum)) {
		op_json_string(json, "measure", "time");
		op_json_string(json, "direction", datum->key.direction);
		op_json_string(json, "reason", datum->key.reason);
	}
	json_add_tally(report, cell->tally, class);
	json_add_nested_functions(report, &datum->functions, cell->class_index);
	op_json_end_object(json);
}

void json_add_data_rows(struct report *report)
{
	for (size_t i = 0; i < report->data.rows.len && op_output_continue(&report->out); i++) {
		const struct op_data_row *datum = report->data.rows.items[i];

		for (const struct op_cell *cell = datum->cells; cell; cell = cell->next)
			add_datum(report, datum, cell);
	}
}
