// SPDX-License-Identifier: GPL-2.0-or-later
/* --stats: the accounting, for people. */
#include "libutil/escape.h"
#include "opreport/report.h"

static double seconds_of(uint64_t nanoseconds)
{
	return (double)nanoseconds / OP_NS_PER_SECOND;
}

static void print_circumstances(struct op_buffer *text, const struct op_profile *profile)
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

/* Each line is a part of the nearest one above it that is less deep. */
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

static void print_event(struct op_buffer *text, const struct op_profile_event *event)
{
	const struct op_accounting *all = &event->accounting;
	uint64_t dropped = op_accounting_dropped(all);

	op_buffer_printf(text, "\n");
	op_escape_text(text, event->about.key);
	op_buffer_printf(text, ", one sample in %s ", op_format_count(op_event_period(event)).text);
	op_escape_text(text, event->about.unit);
	op_buffer_printf(text, "\n");
	print_count(text, 0, "taken", all->taken, 0);
	print_count(text, 1, "stored", all->stored, all->taken);
	print_count(text, 2, "shown", all->shown, all->stored);
	if (all->whole_stacks || all->cut_stacks) {
		print_count(text, 3, "with a complete stack", all->whole_stacks, all->shown);
		print_count(text, 3, "with a stack cut short", all->cut_stacks, all->shown);
	}
	print_count(text, 2, "filtered", all->filtered, all->stored);
	print_count(text, 2, "expired", all->expired, all->stored);
	print_count(text, 2, "damaged", all->damaged, all->stored);
	print_count(text, 1, "idle", all->idle, all->taken);
	print_count(text, 1, "dropped", dropped, all->taken);
	for (size_t i = 0; i < all->dropped.len; i++)
		print_count(text, 2, all->dropped.items[i].reason, all->dropped.items[i].count,
			    dropped);
	print_count(text, 0, "lost by the kernel", all->lost, 0);
	print_count(text, 0, "times throttled", all->throttled, 0);
}

void print_stats(struct report *report)
{
	print_circumstances(&report->out.text, report->profile);
	for (size_t i = 0; i < report->profile->events.len; i++)
		print_event(&report->out.text, report->profile->events.items[i]);
}
