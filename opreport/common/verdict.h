// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides which changes of a comparison exceed sampling noise, and which fail --fail-over. */
#pragma once

#include "opreport/common/report.h"

/** How many of the judged changes exceed noise, and how many of those exceed --fail-over. */
struct verdict {
	size_t significant, failed;
};

/** Does @change make --fail-over fail? */
bool change_fails(const struct options *options, const struct op_difference *change);

struct verdict count_verdict(const struct report *report);

/** List the largest changes beyond noise on stderr, those that -t hides included. */
int print_verdict(const struct report *report, struct op_error *err);
