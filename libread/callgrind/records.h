// SPDX-License-Identifier: GPL-2.0-or-later
/* A part of a Callgrind file as records: one run, with one window. */
#pragma once

#include "libformat/sink.h"
#include "libread/callgrind/part.h"

/** Pass the run and its window to @sink. @time is in nanoseconds since 1970. */
int op_callgrind_put_index(const struct op_callgrind_part *part, int64_t time, struct op_sink *sink,
			   struct op_error *err);

/** Pass the images, names and blocks to @sink. */
int op_callgrind_put_data(const struct op_callgrind_part *part, struct op_sink *sink,
			  struct op_error *err);
