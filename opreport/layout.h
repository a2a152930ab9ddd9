// SPDX-License-Identifier: GPL-2.0-or-later
/* What OProfile's text layouts have in common. */
#pragma once

#include "opreport/report.h"

/** The lines that name the CPU, the events and the classes. */
void print_preamble(struct report *report);

/** Seven characters, such as `29.7789`, `100.000` or `7.0e-04`. */
struct op_short_text format_percent(double percent);

/** EVENT:COUNT, or the class's label as in `cpu:0`. Not escaped. */
void add_class_name(struct op_buffer *text, const struct op_profile *profile,
		    const struct op_class *class);

/** @path or its base name, escaped, and `@` and the start of the identity if @object needs it. */
void print_object(struct report *report, const struct op_object *object, const char *path);
