// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads several inputs as one, counting each sample once however the inputs overlap. */
#pragma once

#include "libformat/input.h"

/** A span of time in nanoseconds since 1970: `since` is included and `until` is not. */
struct op_span {
	int64_t since, until;
	bool touching; /* take every window that touches the span, not only those starting in it */
};

#define OP_ALL_TIME ((struct op_span){ .since = INT64_MIN, .until = INT64_MAX })

static inline bool op_span_is_bounded(struct op_span span)
{
	return span.since > INT64_MIN || span.until < INT64_MAX;
}

/**
 * The number of windows in the inputs and the time that they cover, regardless of the span. Times
 * are nanoseconds since 1970.
 */
struct op_extent {
	struct op_span span;
	uint64_t windows;
	int64_t start, end;
	/* The windows that began before the span and reach into it; both 0 if there is none. */
	int64_t straddling_start, straddling_end;
};

int op_read_extent(struct op_input *const *inputs, size_t count, struct op_span span,
		   struct op_error *err, struct op_extent *ret);

/** Note @window in @extent, which must have its `span`. */
void op_extent_add(struct op_extent *extent, const struct op_window *window);

struct op_span_text {
	char text[96];
};

/** The since: and until: that take in the straddling window of @extent as well as its span. */
struct op_span_text op_covering_span(const struct op_extent *extent);

/**
 * Fail with ENODATA for a span that selected no window, with a hint of the times that do have data.
 */
int op_fail_empty_span(const struct op_extent *extent, struct op_error *err);

/**
 * Pass to @sink the windows of @inputs that @span selects, with their runs and blocks, and all
 * images and names.
 *
 * Repeats are removed unit by unit (see units.h). A unit that several inputs hold counts once.
 * Where the ranges of units nest, the finer units count if they hold at least as many samples as
 * the coarse one, and otherwise the coarse one counts. If a run was converted more than once, the
 * blocks of only one conversion count (see conversion.h).
 *
 * The yielded windows never overlap: finer windows replace a coarse one if they cover all its
 * flushes. A block keeps its own range, which after a merge need not equal a window's, and belongs
 * to the window that holds its first flush. Samples that expired in one input but are present in
 * another are subtracted from the "expired" counter. Ranges that overlap without nesting fail with
 * EBADMSG, and inputs that expand too far (see expansion.h) with EFBIG.
 *
 * The data of an input that overlaps no other is read once, or never if @span selects none of it.
 */
int op_select(struct op_input *const *inputs, size_t count, struct op_span span,
	      struct op_sink *sink, struct op_error *err);

/** Does a window of the first input share a flush with a window of another? */
int op_first_overlaps_others(struct op_input *const *inputs, size_t count, struct op_error *err,
			     bool *ret);
