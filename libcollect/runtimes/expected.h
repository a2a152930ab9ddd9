// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The runtimes that operf's command seems about to start. They are a guess from the command's
 * words, which serves only to prepare for them before the first sample.
 */
#pragma once

#include <limits.h>

#include "libcollect/options.h"
#include "libcollect/runtimes/runtime.h"

struct op_expected_runtimes {
	unsigned int ids; /* a bit for each op_runtime_id */
	/* The file that holds each, with every link followed; "" if none was found. */
	char paths[OP_RUNTIME_COUNT][PATH_MAX];
};

/** Only the runtimes that @options wants are considered. */
void op_expect_runtimes(const struct op_recorder_options *options,
			struct op_expected_runtimes *ret);
