// SPDX-License-Identifier: GPL-2.0-or-later
/* Parsing the values of since: and until: into a span of time. */
#pragma once

#include "libformat/select/select.h"

/**
 * The span from @since to @until, either of which may be NULL. Each is a date, a time of day,
 * both, or an age counted back from @now (nanoseconds since 1970). An empty span is an error.
 */
int op_span_parse(const char *since, const char *until, int64_t now, struct op_error *err,
		  struct op_span *ret);
