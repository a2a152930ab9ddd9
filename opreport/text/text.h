// SPDX-License-Identifier: GPL-2.0-or-later
/* The layouts that are plain text. Each prints a report whose table has been built. */
#pragma once

#include "opreport/common/report.h"

void print_summary(struct report *report);
void print_symbols(struct report *report);
void print_data(struct report *report);
void print_owners(struct report *report);
void print_timeline(struct report *report);
void print_waits(struct report *report);

/** Print --stats, which needs no table. */
void print_stats(struct report *report);

/**
 * Print a count and a share for each class. The shares are of the cells at @whole, or of each
 * class's total if that is NULL.
 */
void print_cells(struct report *report, const struct op_cell *cell, const struct op_cell *whole);

/** Print @functions as indented rows, with their shares of the cells at @whole. */
void print_nested_functions(struct report *report, const struct op_table *functions,
			    const struct op_cell *whole);

/** Print the three lines above the summary's columns, unless --no-header was given. */
void print_summary_headings(struct report *report, const char *indent);
