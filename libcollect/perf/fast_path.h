// SPDX-License-Identifier: GPL-2.0-or-later
/* The usual samples, from a perf_event ring to their counts with no record made in between. */
#pragma once

#include "libcollect/source.h"

/** The `count_usual` of a perf channel's stream. */
void op_perf_count_usual(struct op_stream *stream, uint64_t until, struct op_collector *collector);
