// SPDX-License-Identifier: GPL-2.0-or-later
/* Formats the names and shares that several of the report's layouts show. */
#pragma once

#include "libcli/report_text.h"
#include "opreport/common/report.h"

/** Print the lines that name the CPU, the events and the classes. */
static inline void print_preamble(struct report *report)
{
	op_add_preamble(&report->out.text, report->profile);
}

/** Does --time apply to this class? The others keep their counts of samples. */
static inline bool shows_time(const struct report *report, size_t class_index)
{
	return report->options->time && has_time_unit(&report->profile->classes.items[class_index]);
}

/** Fail, since --time was given and the event of @class, in @profile, does not measure time. */
int fail_without_time(const struct op_profile *profile, const struct op_class *class,
		      struct op_error *err);

/** The count of @tally, or with --time its milliseconds. */
struct op_short_text format_amount(const struct report *report, size_t class_index,
				   struct op_tally tally);

/** The heading of a column of format_amount(). */
static inline const char *amount_heading(const struct report *report, size_t class_index)
{
	if (report->profile->classes.items[class_index].event->is_counted)
		return "count";
	return shows_time(report, class_index) ? "ms" : "samples";
}

/** How many characters format_amount() may give for a class of counts; 0 for one of samples. */
size_t count_width(const struct report *report, size_t class_index);

static inline bool compares_time(const struct report *report)
{
	return report->comparison && report->options->time;
}

/** A comparison in time has these columns for each class, in place of all the usual figures. */
enum { TIME_CHANGE_COLUMNS = 6 };
extern const char *const time_change_headings[TIME_CHANGE_COLUMNS];
void format_time_change(const struct report *report, const struct op_row *row, size_t class_index,
			struct op_short_text ret[TIME_CHANGE_COLUMNS]);

/** The share of @tally in @total; in a comparison, `---` for a row that has vanished. */
struct op_short_text format_share(const struct report *report, const struct op_row *row,
				  size_t class_index, struct op_tally tally, struct op_tally total);

/** A comparison's `diff %`: the signed relative change of @row's share, `+++` or `---`. */
struct op_short_text format_change(const struct report *report, const struct op_row *row,
				   size_t class_index);

/** Is this a comparison, in which only the old profile has samples in this cell? */
bool has_vanished(const struct report *report, const struct op_row *row, size_t class_index);

/** The @name of an owner as text shows it: a program goes by its base name, unless -f is given. */
const char *shown_owner_name(const struct report *report, const char *name);

/** Append the name of @class, unescaped: EVENT:COUNT, or its label as in `cpu:0`. */
void add_class_name(struct op_buffer *text, const struct op_profile *profile,
		    const struct op_class *class);

/**
 * Print @path or its base name, escaped. If another build has the same path, add `@` and the first
 * digits of @object's identity.
 */
void print_object(struct report *report, const struct op_image_ref *object, const char *path);
