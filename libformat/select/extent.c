// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the times that the inputs cover, to explain a span that selects nothing. select.h declares
 * these functions.
 */
#include "libformat/select/select.h"
#include "libutil/text.h"

struct survey {
	struct op_sink sink;
	struct op_span span;
	struct op_extent *extent;
};

static int survey_window(struct op_sink *sink, const struct op_window *window,
			 OP_UNUSED struct op_error *err)
{
	struct survey *survey = OP_CONTAINER_OF(sink, struct survey, sink);
	struct op_extent *extent = survey->extent;
	const int64_t start = window->start + window->utc_offset;
	const int64_t end = window->end + window->utc_offset;

	extent->start = extent->windows ? OP_MIN(extent->start, start) : start;
	extent->end = extent->windows ? OP_MAX(extent->end, end) : end;
	extent->windows++;
	if (start < survey->span.since && end > survey->span.since) {
		extent->straddling_start = start;
		extent->straddling_end = end;
	}
	return 0;
}

int op_read_extent(struct op_input *const *inputs, size_t count, struct op_span span,
		   struct op_error *err, struct op_extent *ret)
{
	struct survey survey = { { .window = survey_window }, span, ret };

	*ret = (struct op_extent){ 0 };
	return op_select(inputs, count, OP_ALL_TIME, &survey.sink, err);
}

int op_fail_empty_span(const struct op_extent *extent, struct op_error *err)
{
	int result = op_fail(err, ENODATA, "no samples in that span of time");

	if (extent->straddling_end)
		return op_hint(
			err, result,
			"It begins inside a window that is kept as a whole, from %s to %s. Ask for all of that.",
			op_format_time(extent->straddling_start).text,
			op_format_time(extent->straddling_end).text);
	if (extent->windows)
		return op_hint(err, result, "What was recorded lies between %s and %s.",
			       op_format_time(extent->start).text,
			       op_format_time(extent->end).text);
	return result;
}
