// SPDX-License-Identifier: GPL-2.0-or-later
/* Reading several inputs as one, with each sample counted once however they overlap. */
#pragma once

#include "libformat/input.h"

/** Nanoseconds since 1970: `since` is included and `until` is not. */
struct op_span {
	int64_t since, until;
	bool touching; /* take every window that touches the span, not only those starting in it */
};

#define OP_ALL_TIME ((struct op_span){ .since = INT64_MIN, .until = INT64_MAX })

static inline bool op_span_is_bounded(struct op_span span)
{
	return span.since > INT64_MIN || span.until < INT64_MAX;
}

/** What the inputs hold, whatever a span takes of it. Times are nanoseconds since 1970. */
struct op_extent {
	uint64_t windows;
	int64_t start, end;
	/* The window that began before the span and reaches into it; both 0 if there is none. */
	int64_t straddling_start, straddling_end;
};

int op_read_extent(struct op_input *const *inputs, size_t count, struct op_span span,
		   struct op_error *err, struct op_extent *ret);

/** Fail with ENODATA for a span that took no window, and say what there is instead. */
int op_fail_empty_span(const struct op_extent *extent, struct op_error *err);

/**
 * Yield the windows of @inputs that @span selects, their runs and their blocks, with all images
 * and names. The unit is (run, image, kind, series, range): a repeated unit counts once, and
 * where units nest the finer ones count if they cover the coarse one, else the coarse one.
 * Stacks and arcs are divided further, by the image of their leaves. Of a run that was converted
 * more than once, the blocks of only one conversion count: see conversion.h.
 *
 * Yielded windows never overlap: finer ones replace a coarse one when they tile it. A block keeps
 * its own range, which after a merge need not be a window's, and goes with the window that holds
 * its first flush. Samples that expired in one input and are whole in another are taken off the
 * "expired" counter. Ranges that overlap without nesting are EBADMSG.
 *
 * The data of an input that overlaps no other is read once, or never if @span takes none of it.
 */
int op_select(struct op_input *const *inputs, size_t count, struct op_span span,
	      struct op_sink *sink, struct op_error *err);

/** Does a window of the first input share a flush with a window of another? */
int op_first_overlaps_others(struct op_input *const *inputs, size_t count, struct op_error *err,
			     bool *ret);
