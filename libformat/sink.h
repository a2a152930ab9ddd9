// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The interface through which records pass. Whatever produces a profile (the collector, a session,
 * an importer) hands its records to a sink, and whatever consumes one (a session's writer, a
 * filter, a report's model) is a sink.
 *
 * A run comes before its windows, a window before its blocks, and an image before any names, block
 * or anonymous image that refers to it. Runs, images and names may be repeated. A block refers to
 * an image that was never passed only if it holds totals by process, or the data is damaged.
 */
#pragma once

#include "libformat/records.h"
#include "libutil/error.h"

/**
 * A consumer embeds this in its own struct. It leaves a function NULL if it does not want those
 * records, and producers may then skip making them.
 */
struct op_sink {
	int (*run)(struct op_sink *sink, const struct op_run *run, struct op_error *err);
	int (*window)(struct op_sink *sink, const struct op_window *window, struct op_error *err);
	int (*image)(struct op_sink *sink, const struct op_image *image, struct op_error *err);
	int (*names)(struct op_sink *sink, const struct op_names *names, struct op_error *err);
	int (*block)(struct op_sink *sink, const struct op_block *block, struct op_error *err);

	/* The rest are hints, with which a producer can save work. It may also ignore them. */

	/** If this is set and returns false, the blocks of that range need not be passed. */
	bool (*wants_blocks_of)(struct op_sink *sink, const struct op_range *range);
	/** A flat block's series may each have just one entry, of key 0, with their total. */
	bool wants_only_totals;
};

/** Pass a record to @sink if the sink wants its type: `op_sink_put(sink, image, &image, err)`. */
#define op_sink_put(sink, what, record, err) ((sink)->what ? (sink)->what(sink, record, err) : 0)
