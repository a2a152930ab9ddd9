// SPDX-License-Identifier: GPL-2.0-or-later
#include "ocount/summary.h"

#include <inttypes.h>

#include "libcli/messages.h"
#include "libmachine/privileges.h"
#include "libutil/text.h"

/* These figures come from clocks and from wait4(), and are not events. */
#define ELAPSED "ELAPSED"
#define USER_TIME "USER_TIME"
#define SYSTEM_TIME "SYSTEM_TIME"
#define SWITCHES "CONTEXT_SWITCHES"

enum { MIN_TITLE_WIDTH = 20, VALUE_WIDTH = 15, DEVIATION_WIDTH = 9 };

/* The mean of a count keeps its decimals below this. */
enum { LEAST_ROUNDED = 100 };

/* A row of the summary. Its remark is the figure over the one called `per`, times `scale`. */
struct summary_row {
	const char *label, *title;
	bool is_event;
	const char *per, *ratio_unit;
	double scale;
};

static const struct summary_row summary_rows[] = {
	{ ELAPSED, "Elapsed time", .is_event = false },
	{ "TIMER", "CPU time", true, ELAPSED, " CPUs used", 1 },
	{ USER_TIME, "User time", .is_event = false },
	{ SYSTEM_TIME, "System time", .is_event = false },
	{ SWITCHES, "Context switches", true, ELAPSED, " a second", 1e9 },
	{ "MIGRATIONS", "Migrations", true, ELAPSED, " a second", 1e9 },
	{ "PAGE_FAULTS", "Page faults", true, ELAPSED, " a second", 1e9 },
	{ "MAJOR_FAULTS", "Major faults", true, ELAPSED, " a second", 1e9 },
	{ "CYCLES", "Cycles", true, "TIMER", " GHz", 1 },
	{ "INSTRUCTIONS", "Instructions", true, "CYCLES", " a cycle", 1 },
	{ "BRANCH_MISSES", "Branch misses", true, "INSTRUCTIONS", " in 1,000 instructions", 1e3 },
	{ "CACHE_MISSES", "Cache misses", true, "INSTRUCTIONS", " in 1,000 instructions", 1e3 },
};

/* ---- Measuring ---- */

int request_summary(struct count_job *job, struct op_error *err)
{
	size_t at = 0;

	if (!op_array_reserve(&job->requests, job->requests.len + OP_COUNT_OF(summary_rows)))
		return op_fail_memory(err);
	for (size_t i = 0; i < OP_COUNT_OF(summary_rows); i++) {
		struct request *place = &job->requests.items[at];

		if (!summary_rows[i].is_event)
			continue;
		memmove(place + 1, place, (job->requests.len++ - at) * sizeof(*place));
		/* The first is TIMER. If even that is refused, the user must hear why. */
		*place = (struct request){ OP_MEASURE_EVENT, summary_rows[i].label,
					   .optional = at > 0 };
		at++;
	}
	return 0;
}

void warn_of_partial_summary(const struct op_measure *timer)
{
	if (!timer->event.kernel)
		op_notify(&op_stderr_notices, op_advice_for(OP_REACH_KERNEL).text,
			  "the summary has the events of user space only, and no migrations");
}

static struct op_reading reading_of(struct timeval time)
{
	return (struct op_reading){ .count = (uint64_t)time.tv_sec * OP_NS_PER_SECOND +
					     (uint64_t)time.tv_usec * 1000 };
}

/* An ordinary user may not count switches, but wait4() tells them for a command. */
static int add_usage(figures *all, size_t *index, const struct results *results,
		     const struct rusage *usage, struct op_error *err)
{
	const struct op_reading switches = { .count = (uint64_t)usage->ru_nvcsw +
						      (uint64_t)usage->ru_nivcsw };

	OP_TRY(add_to_figure(all, (*index)++, USER_TIME, true, reading_of(usage->ru_utime), err));
	OP_TRY(add_to_figure(all, (*index)++, SYSTEM_TIME, true, reading_of(usage->ru_stime), err));
	if (results->measures[0].event.kernel)
		return 0;
	return add_to_figure(all, (*index)++, SWITCHES, false, switches, err);
}

int add_results(figures *all, const struct results *results, const struct rusage *usage,
		struct op_error *err)
{
	const struct op_reading elapsed = { .count = (uint64_t)results->elapsed_ns };
	size_t index = 0;

	OP_TRY(add_to_figure(all, index++, ELAPSED, true, elapsed, err));
	for (size_t i = 0; i < results->measure_count; i++) {
		const struct op_measure *measure = &results->measures[i];
		/* There is one row for each measure, or none if no task was ever counted. */
		const struct op_reading reading = i < results->rows.len ?
							  results->rows.items[i].reading :
							  (struct op_reading){ 0 };

		OP_TRY(add_to_figure(all, index++, measure->label,
				     op_event_is_timer(&measure->event), reading, err));
		if (i == 0 && usage && results->job->summary)
			OP_TRY(add_usage(all, &index, results, usage, err));
	}
	return 0;
}

/* ---- Printing ---- */

static double percent_of_time(const struct figure *figure)
{
	return percent_counted(
		(struct op_reading){ .enabled = figure->enabled, .running = figure->running });
}

static void format_brief(const struct count_job *job, const figures *all, struct op_buffer *text)
{
	if (job->interval_ms)
		add_timestamp(text, job->interval_ms);
	for (size_t i = 0; i < all->len; i++) {
		const struct figure *figure = &all->items[i];

		add_csv_field(text, figure->label);
		if (job->repeat)
			op_buffer_printf(text, ",%.2f,%.2f,%.2f,%" PRIu64 ",%" PRIu64 "\n",
					 figure->mean, percent_of_time(figure),
					 figure_deviation(figure), figure->least, figure->most);
		else
			op_buffer_printf(text, ",%" PRIu64 ",%.2f\n", figure->most,
					 percent_of_time(figure));
	}
}

static const struct summary_row *row_of(const struct count_job *job, const struct figure *figure)
{
	for (size_t i = 0; i < OP_COUNT_OF(summary_rows); i++) {
		if ((job->summary || i == 0) && !strcmp(summary_rows[i].label, figure->label))
			return &summary_rows[i];
	}
	return NULL;
}

static const char *title_of(const struct count_job *job, const struct figure *figure)
{
	const struct summary_row *row = row_of(job, figure);

	return row ? row->title : figure->label;
}

/* All of a figure's times have one unit. The digits line up with those of the counts. */
static void add_value(struct op_buffer *text, const struct figure *figure, double value)
{
	const bool in_seconds = figure->mean >= OP_NS_PER_SECOND;

	if (figure->is_time)
		op_buffer_printf(text, " %*.3f %-2s", VALUE_WIDTH,
				 value / (in_seconds ? OP_NS_PER_SECOND : OP_NS_PER_MS),
				 in_seconds ? "s" : "ms");
	else if (value < LEAST_ROUNDED && value > (double)(uint64_t)value)
		op_buffer_printf(text, " %*.2f   ", VALUE_WIDTH, value);
	else
		op_buffer_printf(text, " %*s   ", VALUE_WIDTH,
				 op_format_count((uint64_t)(value + 0.5)).text);
}

static void add_remarks(const struct count_job *job, const figures *all,
			const struct figure *figure, struct op_buffer *text)
{
	const struct summary_row *row = row_of(job, figure);
	const struct figure *base = row && row->per ? find_figure(all, row->per) : NULL;
	/* On whole CPUs the timer runs while they idle too, so it tells nothing of their use. */
	const bool has_idle = job->scope == OP_COUNT_CPUS;

	if (has_idle && figure->is_time && base)
		op_buffer_printf(text, "  idle time included");
	else if (base && base->mean > 0 && !(has_idle && !strcmp(base->label, "TIMER")))
		op_buffer_printf(text, "  %.2f%s", figure->mean / base->mean * row->scale,
				 row->ratio_unit);
	if (percent_of_time(figure) < 99.9)
		op_buffer_printf(text, "  (counted for %.1f%% of the time)",
				 percent_of_time(figure));
}

static void end_line(struct op_buffer *text)
{
	while (text->len && text->data[text->len - 1] == ' ')
		text->len--;
	op_buffer_printf(text, "\n");
}

static void format_table(const struct count_job *job, const figures *all, struct op_buffer *text)
{
	const uint64_t runs = all->items[0].runs;
	int width = MIN_TITLE_WIDTH;

	for (size_t i = 0; i < all->len; i++)
		width = OP_MAX(width, (int)strlen(title_of(job, &all->items[i])));
	if (job->repeat)
		op_buffer_printf(text, "%s of %s run%s:\n\t%*s %*s    %*s %*s    %*s\n",
				 job->summary ? "Summary" : "Event counts",
				 op_format_count(runs).text, runs == 1 ? "" : "s", width, "",
				 VALUE_WIDTH, "Mean", DEVIATION_WIDTH, "Std dev", VALUE_WIDTH,
				 "Least", VALUE_WIDTH, "Most");
	else
		op_buffer_printf(text, "Summary:\n");
	for (const struct figure *figure = all->items; figure < all->items + all->len; figure++) {
		op_buffer_printf(text, "\t%-*s", width, title_of(job, figure));
		add_value(text, figure, figure->mean);
		if (job->repeat) {
			op_buffer_printf(
				text, " %*.2f%%", DEVIATION_WIDTH - 1,
				figure->most ? 100 * figure_deviation(figure) / figure->mean : 0);
			add_value(text, figure, (double)figure->least);
			add_value(text, figure, (double)figure->most);
		}
		add_remarks(job, all, figure, text);
		end_line(text);
	}
}

void format_figures(const struct count_job *job, const figures *all, struct op_buffer *text)
{
	op_buffer_printf(text, "\n");
	(job->brief ? format_brief : format_table)(job, all, text);
}
