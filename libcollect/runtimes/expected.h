// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The runtime that operf's command seems about to start. It is a guess from the command's words,
 * which serves only to prepare for that runtime before the first sample.
 */
#pragma once

#include <limits.h>

#include "libcollect/options.h"
#include "libcollect/runtimes/runtime.h"

struct op_expected_runtime {
	const struct op_runtime *runtime; /* NULL if there is none */
	char path[PATH_MAX]; /* the file that holds it, with every link followed; "" if not found */
};

/** Only the runtimes that @options wants are considered. */
void op_expect_runtime(const struct op_recorder_options *options, struct op_expected_runtime *ret);
