// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes the rows of --waits as JSON. json.h declares the function. */
#include "opreport/json/json.h"

static void add_function(struct op_json *json, const struct op_call_function *function)
{
	op_json_string(json, "image", function ? function->image_ref->path : NULL);
	op_json_string(json, "symbol", function ? function->name : NULL);
	if (function && function->function && function->function->unnamed)
		op_json_bool(json, "unnamed", true);
}

static void add_wait(struct report *report, const struct op_wait_row *row)
{
	const struct op_wait_site *site = &row->site;
	const struct op_tally total = op_waiting_total(row->waiting);
	struct op_json *json = &report->json;

	op_json_newline(json, 2);
	op_json_begin_object(json, NULL);
	op_json_string(json, "event", report->waits.event->about.key);
	op_json_string(json, "app", site->app->path);
	json_add_build_id(json, "app_build_id", &site->app->id);
	add_function(json, site->function);
	op_json_string(json, "named_caller", site->named_caller ? site->named_caller->label : NULL);
	op_json_string(json, "call", site->call ? site->call->label : NULL);
	op_json_string(json, "kernel", site->kernel ? site->kernel->label : NULL);
	op_json_uint(json, "blocked_ns", row->waiting.blocked.weight);
	op_json_uint(json, "runnable_ns", row->waiting.runnable.weight);
	op_json_uint(json, "samples", total.count);
	op_json_uint(json, "weight", total.weight);
	op_json_real(json, "percent",
		     op_tally_percent(total, op_waiting_total(report->waits.total)));
	op_json_end_object(json);
}

void json_add_wait_rows(struct report *report)
{
	for (size_t i = 0; i < report->waits.rows.len && op_output_continue(&report->out); i++)
		add_wait(report, report->waits.rows.items[i]);
}
