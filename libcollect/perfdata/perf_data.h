// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads a perf.data through the collector, and offers it as an input with one run and one window.
 */
#pragma once

#include "libcollect/perfdata/reader.h"
#include "libformat/input.h"

struct op_perf_data_options {
	const char *name; /* for messages */
	int64_t written; /* the file's mtime, in nanoseconds since 1970; or 0 */
	const char *cache; /* perf's store of binaries, usually ~/.debug; or NULL */
	const struct op_notices *notices; /* or NULL */
};

/**
 * Read all of @content, which is not needed afterwards. Damage is EBADMSG, a recording that perf
 * did not finish ENODATA, and one of a kind that cannot be read ENOTSUP. @err must not be NULL.
 */
int op_perf_data_open(const struct op_perf_data_content *content,
		      const struct op_perf_data_options *options, struct op_error *err,
		      struct op_input **ret);
