// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/layout.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "libutil/escape.h"

struct op_short_text format_percent(double percent)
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

bool has_vanished(const struct report *report, const struct op_row *row, size_t class_index)
{
	return report->comparison &&
	       op_change_vanished(&op_row_compared(row)->changes[class_index]);
}

struct op_short_text format_share(const struct report *report, const struct op_row *row,
				  size_t class_index, struct op_tally tally, struct op_tally total)
{
	if (has_vanished(report, row, class_index))
		return (struct op_short_text){ "---" };
	return format_percent(op_tally_percent(tally, total));
}

struct op_short_text format_change(const struct report *report, const struct op_row *row,
				   size_t class_index)
{
	struct op_short_text result;
	double change = 0;

	if (has_vanished(report, row, class_index))
		return (struct op_short_text){ "---" };
	if (row->cells[class_index].tally.count &&
	    !op_relative_change(report->comparison, row, class_index, &change))
		return (struct op_short_text){ "+++" };

	double size = fabs(change);

	if (size < 0.00005)
		return (struct op_short_text){ "0" };
	snprintf(result.text, sizeof(result.text), size < 100 ? "%+.4f" : "%+#.6g", change);
	return result;
}

uint64_t shown_count(const struct op_profile_event *event)
{
	return event->count_varies ? op_event_period(event) : event->about.count;
}

static bool only_unit_masks_differ(const struct op_profile *profile)
{
	const struct op_class *classes = profile->classes.items;

	for (size_t i = 1; i < profile->classes.len; i++) {
		const struct op_event *a = &classes[i - 1].event->about,
				      *b = &classes[i].event->about;

		if (a->name != b->name || a->unit_mask == b->unit_mask)
			return false;
	}
	return profile->classes.len > 1;
}

void add_class_name(struct op_buffer *text, const struct op_profile *profile,
		    const struct op_class *class)
{
	const struct op_event *event = &class->event->about;

	if (profile->axis != OP_AXIS_COUNT)
		op_buffer_printf(text, "%s:%s", op_axes[profile->axis].label,
				 class->label ?: "all");
	else if (only_unit_masks_differ(profile))
		op_buffer_printf(text, "unitmask:%" PRIu64, event->unit_mask);
	else
		op_buffer_printf(text, "%s:%" PRIu64, event->name, shown_count(class->event));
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
	op_buffer_printf(text, ") with a unit mask of 0x%02" PRIx64 " (%s) count %" PRIu64 "\n",
			 event->about.unit_mask,
			 event->about.unit_mask ? "As given" : "No unit mask",
			 shown_count(event) ?: op_event_period(event));
}

void print_preamble(struct report *report)
{
	const struct op_profile *profile = report->profile;
	const struct op_class *classes = profile->classes.items;
	struct op_buffer *text = &report->out.text;
	bool one_event = classes[0].event == classes[profile->classes.len - 1].event;

	print_cpu(text, profile);
	for (size_t i = 0; i < profile->classes.len; i++) {
		if (i && classes[i].event == classes[i - 1].event)
			continue;
		if (one_event && !strcmp(classes[i].event->about.name, "TIMER"))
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

void print_object(struct report *report, const struct op_object *object, const char *path)
{
	char digits[2 * OP_ID_MAX + 1];

	op_escape_text(&report->out.text,
		       report->options->long_filenames ? path : op_base_name(path));
	if (!object->collides)
		return;
	op_format_hex(object->id.bytes, object->id.len, digits);
	op_buffer_printf(&report->out.text, "@%.8s", digits);
}
