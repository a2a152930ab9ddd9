// SPDX-License-Identifier: GPL-2.0-or-later
/* --json. Keys may be added, but those that exist keep their meaning. */
#include <inttypes.h>

#include "libutil/escape.h"
#include "opreport/json.h"
#include "opreport/layout.h"

/* These add a member after an object's first one. */

void add_string(struct op_buffer *text, const char *key, const char *value)
{
	op_buffer_printf(text, ", \"%s\": %s", key, value ? "" : "null");
	if (value)
		op_escape_json(text, value);
}

void add_number(struct op_buffer *text, const char *key, uint64_t value)
{
	op_buffer_printf(text, ", \"%s\": %" PRIu64, key, value);
}

/* A string, since many readers keep only 53 bits of a number. */
static void add_address(struct op_buffer *text, uint64_t address)
{
	op_buffer_printf(text, "\"address\": \"0x%" PRIx64 "\"", address);
}

void add_build_id(struct op_buffer *text, const char *key, const struct op_id *id)
{
	const struct op_id build = op_id_of_build(id);

	add_string(text, key, build.kind == OP_ID_BUILD_ID ? op_id_text(&build).text : NULL);
}

void add_tally(struct op_buffer *text, struct op_tally tally, const struct op_class *class)
{
	add_number(text, "samples", tally.count);
	add_number(text, "weight", tally.weight);
	op_buffer_printf(text, ", \"percent\": %.6f", op_tally_percent(tally, class->total));
}

static void add_accounting(struct op_buffer *text, const struct op_accounting *accounting)
{
	op_buffer_printf(text, "\"accounting\": {\"taken\": %" PRIu64, accounting->taken);
	add_number(text, "stored", accounting->stored);
	add_number(text, "idle", accounting->idle);
	op_buffer_printf(text, ", \"dropped\": {");
	for (size_t i = 0; i < accounting->dropped.len; i++) {
		op_buffer_printf(text, "%s", i ? ", " : "");
		op_escape_json(text, accounting->dropped.items[i].reason);
		op_buffer_printf(text, ": %" PRIu64, accounting->dropped.items[i].count);
	}
	op_buffer_printf(text, "}");
	add_number(text, "lost", accounting->lost);
	add_number(text, "throttled", accounting->throttled);
	add_number(text, "enabled_ns", accounting->enabled_ns);
	add_number(text, "running_ns", accounting->running_ns);
	add_number(text, "shown", accounting->shown);
	add_number(text, "filtered", accounting->filtered);
	add_number(text, "expired", accounting->expired);
	add_number(text, "damaged", accounting->damaged);
	add_number(text, "whole_stacks", accounting->whole_stacks);
	add_number(text, "cut_stacks", accounting->cut_stacks);
	op_buffer_printf(text, "}");
}

static void add_events(struct op_buffer *text, const struct op_profile *profile)
{
	op_buffer_printf(text, ",\n \"events\": [");
	for (size_t i = 0; i < profile->events.len; i++) {
		const struct op_profile_event *event = profile->events.items[i];

		op_buffer_printf(text, "%s\n  {\"name\": ", i ? "," : "");
		op_escape_json(text, event->about.name);
		add_string(text, "key", event->about.key);
		add_number(text, "period", op_event_period(event));
		add_string(text, "unit", event->about.unit);
		add_number(text, "unit_mask", event->about.unit_mask);
		add_number(text, "weight", event->total.weight);
		op_buffer_printf(text, ", ");
		add_accounting(text, &event->accounting);
		op_buffer_printf(text, "}");
	}
	op_buffer_printf(text, "]");
}

static void add_circumstances(struct op_buffer *text, const struct op_profile *profile)
{
	op_buffer_printf(text, ",\n \"span\": {\"start_ns\": %" PRId64 ", \"end_ns\": %" PRId64,
			 profile->start, profile->end);
	add_number(text, "duration_ns", profile->duration_ns);
	add_number(text, "windows", profile->window_count);
	op_buffer_printf(text, "},\n \"machine\": {\"busy_ns\": %" PRIu64,
			 profile->machine.busy_ns);
	add_number(text, "idle_ns", profile->machine.idle_ns);
	add_number(text, "steal_ns", profile->machine.steal_ns);
	add_string(text, "host", op_profile_run_label(profile, OP_RUN_HOST));
	add_string(text, "arch", op_profile_run_label(profile, OP_RUN_ARCH));
	add_string(text, "kernel", op_profile_run_label(profile, OP_RUN_KERNEL));
	add_string(text, "hypervisor", op_profile_run_label(profile, OP_RUN_HYPERVISOR));
	add_string(text, "cpu_name", op_profile_run_label(profile, OP_RUN_CPU_NAME));
	op_buffer_printf(text, "}");
}

void add_profile(struct op_buffer *text, const struct op_profile *profile)
{
	add_events(text, profile);
	op_buffer_printf(text, ",\n ");
	add_accounting(text, &profile->accounting);
	add_circumstances(text, profile);
}

static void add_class(struct op_buffer *text, const struct op_profile *profile,
		      const struct op_class *class)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer name = { 0 };
	uint64_t number;

	if (profile->axis == OP_AXIS_COUNT) {
		add_string(text, "class", NULL);
		return;
	}
	add_class_name(&name, profile, class);
	add_string(text, "class", op_buffer_text(&name));
	if (class->label && op_parse_u64(class->label, 10, &number))
		add_number(text, op_axes[profile->axis].label, number);
	else
		add_string(text, op_axes[profile->axis].label, class->label);
}

static void add_source(struct report *report, struct op_source_line source)
{
	if (!report->options->debug_info)
		return;
	add_string(&report->out.text, "file", source.file);
	if (source.line)
		add_number(&report->out.text, "line", source.line);
	else
		add_string(&report->out.text, "line", NULL);
}

void add_function(struct report *report, const struct op_row *row)
{
	const struct op_function *function = row->function;
	struct op_buffer *text = &report->out.text;

	add_string(text, "symbol", row->inlined || (function && function->name) ? row->name : NULL);
	if (options_need_stacks(report->options))
		op_buffer_printf(text, ", \"inlined\": %s", row->inlined ? "true" : "false");
	add_source(report, row->source);
	if (!function) {
		add_string(text, "address", NULL);
		return;
	}
	op_buffer_printf(text, ", ");
	add_address(text, row->address);
	if (!function->candidates)
		return;
	op_buffer_printf(text, ", \"candidates\": [");
	for (size_t i = 0; function->candidates[i]; i++) {
		op_buffer_printf(text, "%s", i ? ", " : "");
		op_escape_json(text, op_demangle(function->candidates[i],
						 report->options->shared.profile.demangle,
						 &report->table.arena));
	}
	op_buffer_printf(text, "]");
}

const struct op_cell *find_cell(const struct op_cell *cell, size_t class_index)
{
	while (cell && cell->class_index != class_index)
		cell = cell->next;
	return cell;
}

static void add_details(struct report *report, const struct op_row *row, size_t class_index)
{
	struct op_buffer *text = &report->out.text;
	const char *separator = "";

	op_buffer_printf(text, ", \"details\": [");
	for (size_t i = 0; i < row->children.len; i++) {
		const struct op_row *detail = row->children.items[i];
		const struct op_cell *cell = find_cell(detail->cells, class_index);

		if (!cell)
			continue;
		op_buffer_printf(text, "%s{", separator);
		add_address(text, detail->address);
		add_source(report, detail->source);
		add_tally(text, cell->tally, &report->profile->classes.items[class_index]);
		op_buffer_printf(text, "}");
		separator = ", ";
	}
	op_buffer_printf(text, "]");
}

static void add_links(struct report *report, const char *key, const struct op_links *links,
		      size_t class_index)
{
	struct op_buffer *text = &report->out.text;
	const char *separator = "";

	op_buffer_printf(text, ", \"%s\": [", key);
	for (size_t i = 0; i < links->shown.len; i++) {
		const struct op_link *link = &links->shown.items[i];
		const struct op_cell *cell = find_cell(link->cells, class_index);

		if (!cell || link->self)
			continue;
		op_buffer_printf(text, "%s{\"image\": ", separator);
		op_escape_json(text, link->other->image_ref->path);
		add_build_id(text, "build_id", &link->other->image_ref->id);
		add_function(report, link->other);
		if (report->graph.counts_calls) {
			add_number(text, "calls", cell->tally.count);
		} else {
			add_number(text, "samples", cell->tally.count);
			add_number(text, "weight", cell->tally.weight);
		}
		op_buffer_printf(text, "}");
		separator = ", ";
	}
	op_buffer_printf(text, "]");
}

static void add_inclusive(struct report *report, const struct op_cell *cell)
{
	struct op_buffer *text = &report->out.text;

	add_number(text, "inclusive", cell->inclusive.count);
	add_number(text, "inclusive_weight", cell->inclusive.weight);
	op_buffer_printf(
		text, ", \"inclusive_percent\": %.6f",
		op_tally_percent(cell->inclusive, report->graph.totals[cell->class_index]));
}

void begin_row(struct report *report, const struct op_class *class, const struct op_image_ref *app,
	       const struct op_image_ref *object)
{
	struct op_buffer *text = &report->out.text;

	op_buffer_printf(text, "\n  {\"event\": ");
	op_escape_json(text, class->event->about.key);
	add_class(text, report->profile, class);
	add_string(text, "app", app->path);
	add_build_id(text, "app_build_id", &app->id);
	add_string(text, "image", object->path);
	add_build_id(text, "build_id", &object->id);
	if (object->id.kind != OP_ID_BUILD_ID)
		add_string(text, "identity", op_id_text(&object->id).text);
}

static void add_row(struct report *report, const struct op_row *row, const struct op_cell *cell)
{
	const struct op_class *class = &report->profile->classes.items[cell->class_index];
	struct op_buffer *text = &report->out.text;

	begin_row(report, class, row->app, row->image_ref);
	if (report->options->symbols)
		add_function(report, row);
	add_tally(text, cell->tally, class);
	if (report->options->inclusive)
		add_inclusive(report, cell);
	if (report->options->call_graph) {
		add_links(report, "callers", &op_graph_row_of(row)->callers, cell->class_index);
		add_links(report, "callees", &op_graph_row_of(row)->callees, cell->class_index);
	}
	if (report->options->details)
		add_details(report, row, cell->class_index);
	op_buffer_printf(text, "}");
}

void print_json(struct report *report)
{
	struct op_buffer *text = &report->out.text;
	const char *separator = "";

	op_buffer_printf(text, "{\"schema\": 1");
	add_profile(text, report->profile);
	op_buffer_printf(text, ",\n \"rows\": [");
	add_data_rows(report);
	for (size_t i = 0; i < report->table.rows.len && op_output_continue(&report->out); i++) {
		const struct op_row *row = report->table.rows.items[i];

		for (const struct op_cell *cell = row->cells; cell; cell = cell->next) {
			op_output_add(&report->out, separator);
			add_row(report, row, cell);
			separator = ",";
		}
	}
	op_buffer_printf(text, "]}\n");
}
