// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs `opreport { old } { new }`, which compares two profiles. */
#pragma once

#include "opreport/common/report.h"

enum { EXIT_SHARE_GREW = 2 };

/** Load, compare and print. Returns the exit status, or a negative errno. */
int run_comparison(struct options *options, struct op_error *err);

/** How many of the judged changes exceed noise, and how many of those exceed --fail-over. */
struct verdict {
	size_t significant, failed;
};

/** Does @change make --fail-over fail? */
bool change_fails(const struct options *options, const struct op_difference *change);

struct verdict count_verdict(const struct report *report);

/** List the largest changes beyond noise on stderr, those that -t hides included. */
int print_verdict(const struct report *report, struct op_error *err);

void print_comparison_json(struct report *report);
