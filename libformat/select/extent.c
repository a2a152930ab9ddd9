// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the times that the inputs cover, to explain what a span leaves out. select.h declares
 * these functions.
 */
#include <stdio.h>
#include <time.h>

#include "libformat/select/select.h"
#include "libutil/text.h"

struct survey {
	struct op_sink sink;
	struct op_extent *extent;
};

void op_extent_add(struct op_extent *extent, const struct op_window *window)
{
	const int64_t start = window->start + window->utc_offset;
	const int64_t end = window->end + window->utc_offset;

	extent->start = extent->windows ? OP_MIN(extent->start, start) : start;
	extent->end = extent->windows ? OP_MAX(extent->end, end) : end;
	extent->windows++;
	if (start >= extent->span.since || end <= extent->span.since)
		return;
	extent->straddling_start =
		extent->straddling_end ? OP_MIN(extent->straddling_start, start) : start;
	extent->straddling_end = OP_MAX(extent->straddling_end, end);
}

static int survey_window(struct op_sink *sink, const struct op_window *window,
			 OP_UNUSED struct op_error *err)
{
	op_extent_add(OP_CONTAINER_OF(sink, struct survey, sink)->extent, window);
	return 0;
}

int op_read_extent(struct op_input *const *inputs, size_t count, struct op_span span,
		   struct op_error *err, struct op_extent *ret)
{
	struct survey survey = { { .window = survey_window }, ret };

	*ret = (struct op_extent){ .span = span };
	return op_select(inputs, count, OP_ALL_TIME, &survey.sink, err);
}

/* Write @time as since: and until: take it, rounded down to a millisecond. */
static struct op_short_text format_moment(int64_t time)
{
	struct op_short_text result = { "?" };
	const time_t seconds = (time_t)(time / OP_NS_PER_SECOND);
	struct tm local;

	if (!localtime_r(&seconds, &local))
		return result;
	size_t len = strftime(result.text, sizeof(result.text), "%Y-%m-%dT%H:%M:%S", &local);

	len += (size_t)snprintf(result.text + len, sizeof(result.text) - len, ".%03u",
				(unsigned int)(time / OP_NS_PER_MS % 1000) % 1000);
	strftime(result.text + len, sizeof(result.text) - len, "%z", &local);
	return result;
}

struct op_span_text op_covering_span(const struct op_extent *extent)
{
	const bool has_end = extent->span.until < INT64_MAX;
	struct op_span_text result;

	snprintf(result.text, sizeof(result.text), "since:%s%s%s",
		 format_moment(extent->straddling_start).text, has_end ? " until:" : "",
		 has_end ? format_moment(OP_MAX(extent->span.until, extent->straddling_end)).text :
			   "");
	return result;
}

int op_fail_empty_span(const struct op_extent *extent, struct op_error *err)
{
	int result = op_fail(err, ENODATA, "no samples in that span of time");

	if (extent->straddling_end)
		return op_hint(
			err, result,
			"It begins inside a window that is kept as a whole, from %s to %s. Ask for all of that: %s",
			op_format_time(extent->straddling_start).text,
			op_format_time(extent->straddling_end).text, op_covering_span(extent).text);
	if (extent->windows)
		return op_hint(err, result, "What was recorded lies between %s and %s.",
			       op_format_time(extent->start).text,
			       op_format_time(extent->end).text);
	return result;
}
