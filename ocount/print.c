// SPDX-License-Identifier: GPL-2.0-or-later
#include "ocount/print.h"

#include <inttypes.h>

#include "libcli/messages.h"
#include "libutil/clock.h"
#include "libutil/text.h"

enum { MIN_LABEL_WIDTH = 24, COUNT_WIDTH = 22, ID_WIDTH = 8 };

double percent_counted(struct op_reading reading)
{
	return reading.enabled ? 100.0 * (double)reading.running / (double)reading.enabled : 100;
}

void add_csv_field(struct op_buffer *text, const char *field)
{
	const char *quote = strpbrk(field, ",\"\r\n") ? "\"" : "";

	op_buffer_printf(text, "%s", quote);
	for (; *field; field++)
		op_buffer_printf(text, "%c%s", *field, *field == '"' ? "\"" : "");
	op_buffer_printf(text, "%s", quote);
}

void add_timestamp(struct op_buffer *text, uint64_t interval_ms)
{
	const int64_t now_ms = op_now(CLOCK_REALTIME) / OP_NS_PER_MS;

	op_buffer_printf(text, "timestamp,%" PRId64, now_ms / 1000);
	if (interval_ms % 100)
		op_buffer_printf(text, ".%03d", (int)(now_ms % 1000));
	else if (interval_ms % 1000)
		op_buffer_printf(text, ".%d", (int)(now_ms % 1000 / 100));
	op_buffer_printf(text, "\n");
}

static void format_brief(const struct results *results, struct op_buffer *text)
{
	if (results->job->interval_ms)
		add_timestamp(text, results->job->interval_ms);
	for (size_t i = 0; i < results->rows.len; i++) {
		const struct op_count_row *row = &results->rows.items[i];

		if (row->tid >= 0)
			op_buffer_printf(text, "%d,", row->tid);
		if (row->cpu >= 0)
			op_buffer_printf(text, "%d,", row->cpu);
		add_csv_field(text, results->measures[row->measure].label);
		op_buffer_printf(text, ",%" PRIu64 ",%.2f\n", row->reading.count,
				 percent_counted(row->reading));
	}
}

static void format_table(const struct results *results, struct op_buffer *text)
{
	const struct count_job *job = results->job;
	int width = MIN_LABEL_WIDTH;

	for (size_t i = 0; i < results->measure_count; i++)
		width = OP_MAX(width, (int)strlen(results->measures[i].label));
	op_buffer_printf(text, "Event counts over %.3f seconds:\n\t",
			 (double)results->elapsed_ns / OP_NS_PER_SECOND);
	if (job->separate_thread)
		op_buffer_printf(text, "%-*s ", ID_WIDTH, "Thread");
	if (job->separate_cpu)
		op_buffer_printf(text, "%-*s ", ID_WIDTH, "CPU");
	op_buffer_printf(text, "%-*s %*s  %% time counted\n", width, "Event", COUNT_WIDTH, "Count");
	for (size_t i = 0; i < results->rows.len; i++) {
		const struct op_count_row *row = &results->rows.items[i];

		op_buffer_printf(text, "\t");
		if (row->tid >= 0)
			op_buffer_printf(text, "%-*d ", ID_WIDTH, row->tid);
		if (row->cpu >= 0)
			op_buffer_printf(text, "%-*d ", ID_WIDTH, row->cpu);
		op_buffer_printf(text, "%-*s %*s  %14.2f\n", width,
				 results->measures[row->measure].label, COUNT_WIDTH,
				 op_format_count(row->reading.count).text,
				 percent_counted(row->reading));
	}
}

void format_results(const struct results *results, struct op_buffer *text)
{
	op_buffer_printf(text, "\n");
	(results->job->brief ? format_brief : format_table)(results, text);
}

bool warn_of_scaling(const struct results *results)
{
	for (size_t i = 0; i < results->rows.len; i++) {
		if (percent_counted(results->rows.items[i].reading) < 99.9) {
			op_print_note(
				"ocount: events took turns on the PMU's counters; counts below "
				"100%% are scaled estimates");
			return true;
		}
	}
	return false;
}
