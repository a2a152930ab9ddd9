// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Whatever produces a profile (the collector, a session, an importer) hands its records to a
 * sink, and whatever consumes one (a session's writer, a filter, a report's model) is a sink.
 *
 * A run comes before its windows, a window before its blocks, and an image before any names,
 * block or anonymous image that refers to it. Runs, images and names may come again. Only after
 * damage may a block refer to an image that never came.
 */
#pragma once

#include "libformat/records.h"
#include "libutil/error.h"

/** Embed it in the consumer. A NULL function means "not wanted": producers may skip that work. */
struct op_sink {
	int (*run)(struct op_sink *sink, const struct op_run *run, struct op_error *err);
	int (*window)(struct op_sink *sink, const struct op_window *window, struct op_error *err);
	int (*image)(struct op_sink *sink, const struct op_image *image, struct op_error *err);
	int (*names)(struct op_sink *sink, const struct op_names *names, struct op_error *err);
	int (*block)(struct op_sink *sink, const struct op_block *block, struct op_error *err);
};

/** `op_sink_put(sink, image, &image, err)` passes a record on, if it is wanted. */
#define op_sink_put(sink, what, record, err) ((sink)->what ? (sink)->what(sink, record, err) : 0)
