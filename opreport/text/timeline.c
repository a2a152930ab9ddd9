// SPDX-License-Identifier: GPL-2.0-or-later
/* --timeline: a line for each interval, with its load as a bar. text.h declares its function. */
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "libutil/escape.h"
#include "opreport/common/layout.h"
#include "opreport/text/text.h"

enum { BAR_WIDTH = 16, NAMED_OWNERS = 3, MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

struct chart {
	const struct op_class *class;
	size_t class_index;
	bool shows_machine;
	double full_bar; /* the load that fills a bar */
};

/* This is the form that since: and until: take. */
static struct op_short_text format_start(int64_t time)
{
	struct op_short_text result = { "?" };
	const time_t seconds = (time_t)(time / OP_NS_PER_SECOND);
	struct tm local;

	if (localtime_r(&seconds, &local))
		strftime(result.text, sizeof(result.text), "%Y-%m-%dT%H:%M:%S", &local);
	return result;
}

static struct op_short_text format_length(int64_t start, int64_t end)
{
	const double seconds = ((double)end - (double)start) / OP_NS_PER_SECOND;
	const int unit = seconds < 2 * MINUTE ? 1 :
			 seconds < 2 * HOUR   ? MINUTE :
			 seconds < 2 * DAY    ? HOUR :
						DAY;
	struct op_short_text result;

	snprintf(result.text, sizeof(result.text), "%.*f%s", seconds / unit < 9.95, seconds / unit,
		 unit == 1	? "s" :
		 unit == MINUTE ? "m" :
		 unit == HOUR	? "h" :
				  "d");
	return result;
}

static void print_busiest(struct report *report, const struct op_timeline_row *row)
{
	const double least = OP_MAX(report->options->shared.threshold, 0.5);

	for (size_t i = 0; i < row->shares.len && i < NAMED_OWNERS; i++) {
		const struct op_timeline_share *share = &row->shares.items[i];
		const double percent = op_tally_percent(share->tally, row->total);

		if (percent < least)
			break;
		op_output_add(&report->out, i ? ", " : " ");
		op_escape_text(&report->out.text, shown_owner_name(report, share->name));
		op_buffer_printf(&report->out.text, " %.0f%%", percent);
	}
}

static void print_interval(struct report *report, const struct chart *chart,
			   const struct op_timeline_row *row)
{
	static const char bar[] = "################";
	struct op_buffer *text = &report->out.text;
	const double load = op_timeline_load(row);
	const double machine = (double)row->machine.busy_ns + (double)row->machine.idle_ns;
	const int filled = load > 0 ? (int)lround(BAR_WIDTH * load / chart->full_bar) : 0;

	_Static_assert(sizeof(bar) == BAR_WIDTH + 1, "the bar is as wide as its column");
	op_buffer_printf(text, "%-19s %6s %9s", format_start(row->start).text,
			 format_length(row->start, row->end).text,
			 format_amount(report, chart->class_index, row->total).text);
	if (chart->shows_machine && machine > 0)
		op_buffer_printf(text, " %6.0f%%", 100 * (double)row->machine.busy_ns / machine);
	else if (chart->shows_machine)
		op_buffer_printf(text, " %7s", "-");
	if (has_time_unit(chart->class))
		op_buffer_printf(text, " %8.2f", load);
	else
		op_buffer_printf(text, " %8.3g", load * OP_NS_PER_SECOND);
	op_buffer_printf(text, " |%-*.*s|", BAR_WIDTH, filled, bar);
	print_busiest(report, row);
	op_output_add(&report->out, "\n");
}

static void print_heading(struct report *report, const struct chart *chart)
{
	struct op_buffer *text = &report->out.text;

	if (report->profile->classes.len > 1) {
		op_buffer_printf(text, "\n");
		op_escape_text(text, chart->class->event->about.key);
		op_buffer_printf(text, ":\n");
	}
	op_buffer_printf(text, "%-19s %6s %9s%s %8s  %*s  busiest\n", "since", "length",
			 amount_heading(report, chart->class_index),
			 chart->shows_machine ? " machine" : "",
			 has_time_unit(chart->class) ? "load" : "events/s", BAR_WIDTH, "");
}

static void print_chart(struct report *report, size_t class_index)
{
	const struct op_class *class = &report->profile->classes.items[class_index];
	const struct op_timeline_table *table = &report->timelines.items[class_index];
	double idle;
	/* A bar is never scaled up beyond one CPU, or an idle machine would look busy. */
	struct chart chart = { class, class_index, op_profile_idle_percent(report->profile, &idle),
			       has_time_unit(class) ? 1 : 0 };
	int64_t reached = INT64_MIN;

	for (size_t i = 0; i < table->rows.len; i++)
		chart.full_bar = OP_MAX(chart.full_bar, op_timeline_load(&table->rows.items[i]));
	if (!report->options->no_header)
		print_heading(report, &chart);
	for (size_t i = 0; i < table->rows.len; i++) {
		const struct op_timeline_row *row = &table->rows.items[i];

		if (i && (double)row->start - (double)reached >= OP_NS_PER_SECOND)
			op_buffer_printf(&report->out.text, "%-19s %6s not recorded\n",
					 format_start(reached).text,
					 format_length(reached, row->start).text);
		print_interval(report, &chart, row);
		reached = OP_MAX(reached, row->end);
	}
}

void print_timeline(struct report *report)
{
	if (!report->options->no_header)
		print_preamble(report);
	for (size_t i = 0; i < report->timelines.len; i++)
		print_chart(report, i);
}
