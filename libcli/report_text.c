// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcli/report_text.h"

#include <inttypes.h>

#include "libutil/escape.h"

struct op_short_text op_format_percent(double percent)
{
	struct op_short_text result;

	if (percent <= 0)
		return (struct op_short_text){ "      0" };
	if (percent >= 99.99995)
		return (struct op_short_text){ "100.000" };
	if (percent <= 0.001)
		snprintf(result.text, sizeof(result.text), "%7.1e", percent);
	else
		snprintf(result.text, sizeof(result.text), "%7.4f", percent);
	return result;
}

uint64_t op_event_shown_count(const struct op_profile_event *event)
{
	return event->count_varies ? op_event_period(event) : event->about.count;
}

size_t op_class_digits(const struct op_class *class)
{
	return (size_t)snprintf(NULL, 0, "%" PRIu64, class->total.count);
}

static void print_cpu(struct op_buffer *text, const struct op_profile *profile)
{
	const char *name = op_profile_run_label(profile, OP_RUN_CPU_NAME);
	const char *speed = op_profile_run_label(profile, OP_RUN_CPU_MHZ);

	op_buffer_printf(text, "CPU: ");
	op_escape_text(text, name ?: op_dict_len(&profile->runs) > 1 ? "various" : "unknown");
	if (speed && strtod(speed, NULL) > 0)
		op_buffer_printf(text, ", speed %g MHz (estimated)", strtod(speed, NULL));
	op_buffer_printf(text, "\n");
}

static void print_event(struct op_buffer *text, const struct op_profile_event *event)
{
	op_buffer_printf(text, "Counted ");
	op_escape_text(text, event->about.name);
	op_buffer_printf(text, " events (");
	op_escape_text(text, event->about.description);
	if (event->is_counted) {
		op_buffer_printf(text, ") %s\n",
				 event->is_exact ? "exactly, under Valgrind" : "as imported");
		return;
	}
	op_buffer_printf(text, ") with a unit mask of 0x%02" PRIx64 " (%s) count %" PRIu64 "\n",
			 event->about.unit_mask,
			 event->about.unit_mask ? "As given" : "No unit mask",
			 op_event_shown_count(event) ?: op_event_period(event));
}

void op_add_preamble(struct op_buffer *text, const struct op_profile *profile)
{
	const struct op_class *classes = profile->classes.items;
	bool one_event = classes[0].event == classes[profile->classes.len - 1].event;

	print_cpu(text, profile);
	for (size_t i = 0; i < profile->classes.len; i++) {
		if (i && classes[i].event == classes[i - 1].event)
			continue;
		if (one_event && !classes[i].event->is_counted &&
		    !strcmp(classes[i].event->about.name, "TIMER"))
			op_buffer_printf(text, "Profiling through timer interrupt\n");
		else
			print_event(text, classes[i].event);
	}
	for (size_t i = 0; profile->axis != OP_AXIS_COUNT && i < profile->classes.len; i++) {
		op_buffer_printf(text, "%s ", op_axes[profile->axis].sentence);
		op_escape_text(text, classes[i].label ?: "all");
		op_buffer_printf(text, "\n");
	}
}
