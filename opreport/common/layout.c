// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/common/layout.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "libutil/escape.h"

int fail_without_time(const struct op_profile *profile, const struct op_class *class,
		      struct op_error *err)
{
	op_error_set(err, 0, "--time needs an event that measures time, which %s does not",
		     class->event->about.key);
	for (size_t i = 0; i < profile->classes.len; i++) {
		if (has_time_unit(&profile->classes.items[i]))
			return op_hint(err, -EINVAL, "Add event:%s.",
				       profile->classes.items[i].event->about.name);
	}
	return op_hint(
		err, -EINVAL,
		"Select TIMER or OFF_CPU, or record with operf --events=TIMER or opcontrol --event=TIMER.");
}

static struct op_short_text format_milliseconds(double nanoseconds, bool with_sign)
{
	struct op_short_text result;

	snprintf(result.text, sizeof(result.text), with_sign ? "%+.1f" : "%.1f",
		 nanoseconds / OP_NS_PER_MS);
	return result;
}

struct op_short_text format_amount(const struct report *report, size_t class_index,
				   struct op_tally tally)
{
	struct op_short_text result;

	if (shows_time(report, class_index))
		return format_milliseconds((double)tally.weight, false);
	snprintf(result.text, sizeof(result.text), "%" PRIu64, tally.count);
	return result;
}

size_t count_width(const struct report *report, size_t class_index)
{
	const struct op_class *class = &report->profile->classes.items[class_index];

	if (!class->event->is_counted)
		return 0;
	/* A comparison shows the old count of a row that has vanished. */
	if (report->comparison)
		return OP_MAX(
			op_class_digits(class),
			op_class_digits(
				&report->comparison->profiles[OP_OLD]->classes.items[class_index]));
	return op_class_digits(class);
}

const char *const time_change_headings[TIME_CHANGE_COLUMNS] = { "old ms", "new ms", "change",
								"low",	  "high",   "diff %" };

/* A percentage of a few samples is mostly noise, so it is shown only if the change is not. */
static struct op_short_text format_relative_time(const struct report *report,
						 const struct op_row *row, size_t class_index)
{
	struct op_short_text result;
	double percent;

	if (!op_difference_significant(&op_row_compared(row)->changes[class_index],
				       OP_CHANGE_OF_TIME))
		return (struct op_short_text){ "~" };
	if (has_vanished(report, row, class_index))
		return (struct op_short_text){ "---" };
	if (!op_relative_change(report->comparison, row, class_index, OP_CHANGE_OF_TIME, &percent))
		return (struct op_short_text){ "+++" };
	snprintf(result.text, sizeof(result.text), "%+.1f", percent);
	return result;
}

void format_time_change(const struct report *report, const struct op_row *row, size_t class_index,
			struct op_short_text ret[TIME_CHANGE_COLUMNS])
{
	const struct op_difference *change = &op_row_compared(row)->changes[class_index];
	const struct op_short_text unjudged = { "-" };

	*ret++ = format_amount(report, class_index, change->sides[OP_OLD].tally);
	*ret++ = format_amount(report, class_index, change->sides[OP_NEW].tally);
	*ret++ = format_milliseconds(change->weight.estimate, true);
	*ret++ = change->judged ? format_milliseconds(change->weight.low, true) : unjudged;
	*ret++ = change->judged ? format_milliseconds(change->weight.high, true) : unjudged;
	*ret = format_relative_time(report, row, class_index);
}

bool has_vanished(const struct report *report, const struct op_row *row, size_t class_index)
{
	return report->comparison &&
	       op_difference_vanished(&op_row_compared(row)->changes[class_index]);
}

struct op_short_text format_share(const struct report *report, const struct op_row *row,
				  size_t class_index, struct op_tally tally, struct op_tally total)
{
	if (has_vanished(report, row, class_index))
		return (struct op_short_text){ "---" };
	return op_format_percent(op_tally_percent(tally, total));
}

struct op_short_text format_change(const struct report *report, const struct op_row *row,
				   size_t class_index)
{
	struct op_short_text result;
	double change = 0;

	if (has_vanished(report, row, class_index))
		return (struct op_short_text){ "---" };
	if (row->cells[class_index].tally.count &&
	    !op_relative_change(report->comparison, row, class_index, OP_CHANGE_OF_SHARE, &change))
		return (struct op_short_text){ "+++" };

	double size = fabs(change);

	if (size < 0.00005)
		return (struct op_short_text){ "0" };
	snprintf(result.text, sizeof(result.text), size < 100 ? "%+.4f" : "%+#.6g", change);
	return result;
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
	else if (class->event->is_counted)
		op_buffer_printf(text, "%s", event->key);
	else if (only_unit_masks_differ(profile))
		op_buffer_printf(text, "unitmask:%" PRIu64, event->unit_mask);
	else
		op_buffer_printf(text, "%s:%" PRIu64, event->name,
				 op_event_shown_count(class->event));
}

void print_object(struct report *report, const struct op_image_ref *object, const char *path)
{
	op_escape_text(&report->out.text,
		       report->options->long_filenames ? path : op_base_name(path));
	if (object->collides)
		op_buffer_printf(&report->out.text, "@%s", op_image_ref_tag(object).text);
}

const char *shown_owner_name(const struct report *report, const char *name)
{
	const enum op_owner_kind kind = report->profile->owners.kind;
	const bool is_program = kind == OP_OWNER_NONE || kind == OP_OWNER_PROGRAM;

	return is_program && !report->options->long_filenames ? op_base_name(name) : name;
}
