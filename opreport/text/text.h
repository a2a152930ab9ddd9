// SPDX-License-Identifier: GPL-2.0-or-later
/* The layouts that are plain text. Each prints a report whose table has been built. */
#pragma once

#include "opreport/common/report.h"

void print_summary(struct report *report);
void print_symbols(struct report *report);
void print_data(struct report *report);

/** Print --stats, which needs no table. */
void print_stats(struct report *report);

/** Print the three lines above the summary's columns, unless --no-header was given. */
void print_summary_headings(struct report *report, const char *indent);
