// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Decides which changes of a comparison exceed sampling noise, and which fail --fail-over or
 * --fail-over-time.
 */
#pragma once

#include "opreport/common/report.h"

/** Does this cell of a compared @row fail either option? */
bool row_fails(const struct report *report, const struct op_row *row, size_t class_index);

/* These two look at every row, even those that -t hides. */
bool comparison_fails(const struct report *report);
bool comparison_is_significant(const struct report *report);

/** List the largest changes beyond noise on stderr, those that -t hides included. */
int print_verdict(const struct report *report, struct op_error *err);
