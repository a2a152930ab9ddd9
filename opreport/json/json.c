// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/json/json.h"

#include <inttypes.h>
#include <stdio.h>

#include "libcli/accounting_fields.h"
#include "opreport/common/layout.h"

/* An address is written as a string, since many readers keep only 53 bits of a number. */
static void add_address(struct op_json *json, uint64_t address)
{
	char text[sizeof("0x") + 16];

	snprintf(text, sizeof(text), "0x%" PRIx64, address);
	op_json_string(json, "address", text);
}

struct op_json *json_begin_report(struct report *report)
{
	report->json = (struct op_json){ .out = &report->out.text };
	op_json_begin_object(&report->json, NULL);
	op_json_uint(&report->json, "schema", 1);
	return &report->json;
}

void json_end_report(struct report *report)
{
	op_json_end_object(&report->json);
	op_output_add(&report->out, "\n");
}

void json_add_build_id(struct op_json *json, const char *key, const struct op_id *id)
{
	const struct op_id build = op_id_of_build(id);

	op_json_string(json, key, build.kind == OP_ID_BUILD_ID ? op_id_text(&build).text : NULL);
}

static void add_time(struct report *report, const char *key, struct op_tally tally,
		     const struct op_class *class)
{
	if (report->options->time && has_time_unit(class))
		op_json_uint(&report->json, key, tally.weight);
	else if (report->options->time)
		op_json_null(&report->json, key);
}

void json_add_tally(struct report *report, struct op_tally tally, const struct op_class *class)
{
	struct op_json *json = &report->json;

	op_json_uint(json, "samples", tally.count);
	op_json_uint(json, "weight", tally.weight);
	op_json_real(json, "percent", op_tally_percent(tally, class->total));
	add_time(report, "time_ns", tally, class);
}

static void add_dropped(struct op_json *json, const char *key,
			const struct op_accounting *accounting)
{
	op_json_begin_object(json, key);
	for (size_t i = 0; i < accounting->dropped.len; i++)
		op_json_uint(json, accounting->dropped.items[i].reason,
			     accounting->dropped.items[i].count);
	op_json_end_object(json);
}

static void add_accounting(struct op_json *json, const struct op_accounting *accounting)
{
	op_json_begin_object(json, "accounting");
	for (const struct op_accounting_field *field = op_accounting_fields; field->key; field++) {
		if (field->by_reason)
			add_dropped(json, field->key, accounting);
		else
			op_json_uint(json, field->key, op_accounting_value(accounting, field));
	}
	op_json_end_object(json);
}

static void add_events(struct op_json *json, const struct op_profile *profile)
{
	op_json_newline(json, 1);
	op_json_begin_array(json, "events");
	for (size_t i = 0; i < profile->events.len; i++) {
		const struct op_profile_event *event = profile->events.items[i];

		op_json_newline(json, 2);
		op_json_begin_object(json, NULL);
		op_json_string(json, "name", event->about.name);
		op_json_string(json, "key", event->about.key);
		op_json_uint(json, "period", op_event_period(event));
		op_json_string(json, "unit", event->about.unit);
		op_json_uint(json, "unit_mask", event->about.unit_mask);
		op_json_uint(json, "weight", event->total.weight);
		if (event->is_counted)
			op_json_bool(json, "exact", event->is_exact);
		add_accounting(json, &event->accounting);
		op_json_end_object(json);
	}
	op_json_end_array(json);
}

static void add_span_and_machine(struct op_json *json, const struct op_profile *profile)
{
	op_json_newline(json, 1);
	op_json_begin_object(json, "span");
	op_json_int(json, "start_ns", profile->start);
	op_json_int(json, "end_ns", profile->end);
	op_json_uint(json, "duration_ns", profile->duration_ns);
	op_json_uint(json, "windows", profile->window_count);
	op_json_end_object(json);
	op_json_newline(json, 1);
	op_json_begin_object(json, "machine");
	op_json_uint(json, "busy_ns", profile->machine.busy_ns);
	op_json_uint(json, "idle_ns", profile->machine.idle_ns);
	op_json_uint(json, "steal_ns", profile->machine.steal_ns);
	op_json_string(json, "host", op_profile_run_label(profile, OP_RUN_HOST));
	op_json_string(json, "arch", op_profile_run_label(profile, OP_RUN_ARCH));
	op_json_string(json, "kernel", op_profile_run_label(profile, OP_RUN_KERNEL));
	op_json_string(json, "hypervisor", op_profile_run_label(profile, OP_RUN_HYPERVISOR));
	op_json_string(json, "cpu_name", op_profile_run_label(profile, OP_RUN_CPU_NAME));
	op_json_end_object(json);
}

void json_add_profile(struct op_json *json, const struct op_profile *profile)
{
	add_events(json, profile);
	op_json_newline(json, 1);
	add_accounting(json, &profile->accounting);
	add_span_and_machine(json, profile);
}

static void add_class(struct op_json *json, const struct op_profile *profile,
		      const struct op_class *class)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer name = { 0 };
	uint64_t number;

	if (profile->axis == OP_AXIS_COUNT) {
		op_json_null(json, "class");
		return;
	}
	add_class_name(&name, profile, class);
	op_json_string(json, "class", op_buffer_text(&name));
	if (class->label && op_parse_u64(class->label, 10, &number))
		op_json_uint(json, op_axes[profile->axis].label, number);
	else
		op_json_string(json, op_axes[profile->axis].label, class->label);
}

static void add_source(struct report *report, struct op_source_line source)
{
	if (!report->options->debug_info)
		return;
	op_json_string(&report->json, "file", source.file);
	if (source.line)
		op_json_uint(&report->json, "line", source.line);
	else
		op_json_null(&report->json, "line");
}

void json_add_function(struct report *report, const struct op_row *row)
{
	const struct op_function *function = row->function;
	struct op_json *json = &report->json;

	op_json_string(json, "symbol",
		       row->inlined || (function && function->name) ? row->name : NULL);
	if (function && function->unnamed)
		op_json_bool(json, "unnamed", true);
	if (options_need_stacks(report->options))
		op_json_bool(json, "inlined", row->inlined);
	add_source(report, row->source);
	if (!function) {
		op_json_null(json, "address");
		return;
	}
	add_address(json, row->address);
	if (!function->candidates)
		return;
	op_json_begin_array(json, "candidates");
	for (size_t i = 0; function->candidates[i]; i++)
		op_json_string(json, NULL,
			       op_demangle(function->candidates[i],
					   report->options->shared.profile.demangle,
					   &report->table.arena));
	op_json_end_array(json);
}

const struct op_cell *find_cell(const struct op_cell *cell, size_t class_index)
{
	while (cell && cell->class_index != class_index)
		cell = cell->next;
	return cell;
}

static void add_details(struct report *report, const struct op_row *row, size_t class_index)
{
	struct op_json *json = &report->json;

	op_json_begin_array(json, "details");
	for (size_t i = 0; i < row->children.len; i++) {
		const struct op_row *detail = row->children.items[i];
		const struct op_cell *cell = find_cell(detail->cells, class_index);

		if (!cell)
			continue;
		op_json_begin_object(json, NULL);
		add_address(json, detail->address);
		add_source(report, detail->source);
		json_add_tally(report, cell->tally, &report->profile->classes.items[class_index]);
		op_json_end_object(json);
	}
	op_json_end_array(json);
}

static void add_links(struct report *report, const char *key, const struct op_links *links,
		      size_t class_index)
{
	struct op_json *json = &report->json;

	op_json_begin_array(json, key);
	for (size_t i = 0; i < links->shown.len; i++) {
		const struct op_link *link = &links->shown.items[i];
		const struct op_cell *cell = find_cell(link->cells, class_index);

		if (!cell || link->self)
			continue;
		op_json_begin_object(json, NULL);
		op_json_string(json, "image", link->other->image_ref->path);
		json_add_build_id(json, "build_id", &link->other->image_ref->id);
		json_add_function(report, link->other);
		if (report->graph.counts_calls) {
			op_json_uint(json, "calls", cell->tally.count);
		} else {
			op_json_uint(json, "samples", cell->tally.count);
			op_json_uint(json, "weight", cell->tally.weight);
			add_time(report, "time_ns", cell->tally,
				 &report->profile->classes.items[class_index]);
		}
		op_json_end_object(json);
	}
	op_json_end_array(json);
}

static void add_inclusive(struct report *report, const struct op_cell *cell)
{
	struct op_json *json = &report->json;

	op_json_uint(json, "inclusive", cell->inclusive.count);
	op_json_uint(json, "inclusive_weight", cell->inclusive.weight);
	op_json_real(json, "inclusive_percent",
		     op_tally_percent(cell->inclusive, report->graph.totals[cell->class_index]));
	add_time(report, "inclusive_time_ns", cell->inclusive,
		 &report->profile->classes.items[cell->class_index]);
}

void json_begin_row(struct report *report, const struct op_class *class,
		    const struct op_image_ref *app, const struct op_image_ref *object)
{
	struct op_json *json = &report->json;

	op_json_newline(json, 2);
	op_json_begin_object(json, NULL);
	op_json_string(json, "event", class->event->about.key);
	add_class(json, report->profile, class);
	op_json_string(json, "app", app->path);
	json_add_build_id(json, "app_build_id", &app->id);
	op_json_string(json, "image", object->path);
	json_add_build_id(json, "build_id", &object->id);

	const struct op_id id = op_image_ref_shown_id(object);

	if (id.kind != OP_ID_BUILD_ID)
		op_json_string(json, "identity", op_id_text(&id).text);
}

static void add_row(struct report *report, const struct op_row *row, const struct op_cell *cell)
{
	const struct op_class *class = &report->profile->classes.items[cell->class_index];
	struct op_json *json = &report->json;

	json_begin_row(report, class, row->app, row->image_ref);
	if (report->options->symbols)
		json_add_function(report, row);
	json_add_tally(report, cell->tally, class);
	if (report->options->inclusive)
		add_inclusive(report, cell);
	if (report->options->call_graph) {
		add_links(report, "callers", &op_graph_row_of(row)->callers, cell->class_index);
		add_links(report, "callees", &op_graph_row_of(row)->callees, cell->class_index);
	}
	if (report->options->details)
		add_details(report, row, cell->class_index);
	op_json_end_object(json);
}

void print_json(struct report *report)
{
	struct op_json *json = json_begin_report(report);

	json_add_profile(json, report->profile);
	op_json_newline(json, 1);
	op_json_begin_array(json, "rows");
	json_add_data_rows(report);
	json_add_owner_rows(report);
	json_add_timeline_rows(report);
	json_add_wait_rows(report);
	for (size_t i = 0; i < report->table.rows.len && op_output_continue(&report->out); i++) {
		const struct op_row *row = report->table.rows.items[i];

		for (const struct op_cell *cell = row->cells; cell; cell = cell->next)
			add_row(report, row, cell);
	}
	op_json_end_array(json);
	json_end_report(report);
}
