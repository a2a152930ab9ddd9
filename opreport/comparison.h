// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs `opreport { old } { new }`, which compares two profiles. */
#pragma once

#include "opreport/common/report.h"

enum { EXIT_ROW_GREW = 2 };

/** Load, compare and print. Returns the exit status, or a negative errno. */
int run_comparison(struct options *options, struct op_error *err);
