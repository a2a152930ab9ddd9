// SPDX-License-Identifier: GPL-2.0-or-later
/* --stats: what became of every sample, as text. text.h declares its function. */
#include "libcli/accounting_fields.h"
#include "libutil/escape.h"
#include "opreport/text/text.h"

static double seconds_of(uint64_t nanoseconds)
{
	return (double)nanoseconds / OP_NS_PER_SECOND;
}

static void print_span_and_machine(struct op_buffer *text, const struct op_profile *profile)
{
	const struct op_machine_time *time = &profile->machine;
	const char *host = op_profile_run_label(profile, OP_RUN_HOST);
	const char *hypervisor = op_profile_run_label(profile, OP_RUN_HYPERVISOR);
	double idle;

	if (host) {
		op_buffer_printf(text, "Host: ");
		op_escape_text(text, host);
		if (hypervisor) {
			op_buffer_printf(text, ", a virtual machine on ");
			op_escape_text(text, hypervisor);
		}
		op_buffer_printf(text, "\n");
	}
	op_buffer_printf(
		text, "From %s to %s: %.1f s in %s window%s\n", op_format_time(profile->start).text,
		op_format_time(profile->end).text, seconds_of(profile->duration_ns),
		op_format_count(profile->window_count).text, profile->window_count == 1 ? "" : "s");
	if (op_profile_idle_percent(profile, &idle))
		op_buffer_printf(text,
				 "CPU time: %.1f s busy, %.1f s idle (%.1f%%), %.1f s stolen\n",
				 seconds_of(time->busy_ns), seconds_of(time->idle_ns), idle,
				 seconds_of(time->steal_ns));
}

/* Print one count, indented by @depth, with its percentage of @whole unless that is zero. */
static void print_count(struct op_buffer *text, int depth, const char *name, uint64_t count,
			uint64_t whole)
{
	op_buffer_printf(text, "%15s ", op_format_count(count).text);
	if (whole)
		op_buffer_printf(text, "%6.1f%%", 100.0 * (double)count / (double)whole);
	op_buffer_printf(text, "%*s", (whole ? 2 : 9) + 2 * depth, "");
	op_escape_text(text, name);
	op_buffer_printf(text, "\n");
}

static bool is_part_of(const struct op_accounting_field *field,
		       const struct op_accounting_field *whole)
{
	return whole ? field->part_of && !strcmp(field->part_of, whole->key) : !field->part_of;
}

/* Print each part of @whole, followed by its own parts. A NULL @whole starts at the top. */
static void print_parts(struct op_buffer *text, const struct op_accounting *all,
			const struct op_accounting_field *whole, int depth)
{
	const uint64_t total = whole ? op_accounting_value(all, whole) : 0;
	const bool has_stacks = all->whole_stacks || all->cut_stacks;

	for (size_t i = 0; whole && whole->by_reason && i < all->dropped.len; i++)
		print_count(text, depth, all->dropped.items[i].reason, all->dropped.items[i].count,
			    total);
	for (const struct op_accounting_field *field = op_accounting_fields; field->key; field++) {
		if (!field->label || !is_part_of(field, whole) ||
		    (field->needs_stacks && !has_stacks) ||
		    (field->is_fault && !op_accounting_value(all, field)))
			continue;
		print_count(text, depth, field->label, op_accounting_value(all, field), total);
		print_parts(text, all, field, depth + 1);
	}
}

static void print_event(struct op_buffer *text, const struct op_profile_event *event)
{
	op_buffer_printf(text, "\n");
	op_escape_text(text, event->about.key);
	if (event->is_counted) {
		op_buffer_printf(text, ", %s\n",
				 event->is_exact ? "counted exactly" : "as imported");
		print_parts(text, &event->accounting, NULL, 0);
		return;
	}
	op_buffer_printf(text, ", one sample in %s ", op_format_count(op_event_period(event)).text);
	op_escape_text(text, event->about.unit);
	op_buffer_printf(text, "\n");
	print_parts(text, &event->accounting, NULL, 0);
}

void print_stats(struct report *report)
{
	print_span_and_machine(&report->out.text, report->profile);
	for (size_t i = 0; i < report->profile->events.len; i++)
		print_event(&report->out.text, report->profile->events.items[i]);
}
