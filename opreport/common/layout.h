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
