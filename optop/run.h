// SPDX-License-Identifier: GPL-2.0-or-later
/* One run of optop, from its checked options to its exit. */
#pragma once

#include "optop/options.h"

/** Returns the exit status, or a negative errno. The terminal is as it was, either way. */
int run_top(struct top_options *options, struct op_error *err);
