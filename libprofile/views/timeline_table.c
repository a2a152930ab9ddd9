// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/views/timeline_table.h"

#include <time.h>

#include "libutil/cleanup.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

/* In seconds. Beyond the last, the step doubles. */
static const int round_steps[] = { 1,		2,	     5,		 10,	     15,
				   30,		MINUTE,	     2 * MINUTE, 5 * MINUTE, 10 * MINUTE,
				   15 * MINUTE, 30 * MINUTE, HOUR,	 2 * HOUR,   3 * HOUR,
				   6 * HOUR,	12 * HOUR,   DAY };

struct placed_window {
	uint64_t local_start; /* in seconds; it comes first, for op_sort_by_u64() */
	uint64_t index; /* in the time series' `windows` */
};

struct builder {
	const struct op_time_series *series;
	struct op_timeline_table *table;
	OP_ARRAY(struct placed_window) windows; /* by time */
	size_t *row_of; /* for each of the time series' `windows` */
	struct op_dict shares; /* from a row and a name to an index in that row's `shares` */
};

static void builder_deinit(struct builder *builder)
{
	op_array_deinit(&builder->windows);
	free(builder->row_of);
	op_dict_deinit(&builder->shares);
}

/* One offset serves all windows, so that a change to summer time cannot reorder them. */
static int64_t local_offset(int64_t time)
{
	const time_t seconds = (time_t)(time / OP_NS_PER_SECOND);
	struct tm local;

	return localtime_r(&seconds, &local) ? local.tm_gmtoff : 0;
}

static bool sort_windows(struct builder *builder, int64_t offset)
{
	for (size_t i = 0; i < builder->series->windows.len; i++) {
		const int64_t start = builder->series->windows.items[i].start / OP_NS_PER_SECOND;
		const struct placed_window placed = { (uint64_t)OP_MAX(start + offset, 0), i };

		if (!op_array_push(&builder->windows, placed))
			return false;
	}
	op_sort_by_u64(builder->windows.items, builder->windows.len, sizeof(struct placed_window));
	return true;
}

static bool starts_row(const struct builder *builder, size_t at, uint64_t step)
{
	const struct placed_window *windows = builder->windows.items;

	return !at || windows[at].local_start / step != windows[at - 1].local_start / step;
}

static size_t count_rows(const struct builder *builder, uint64_t step)
{
	size_t rows = 0;

	for (size_t i = 0; i < builder->windows.len; i++)
		rows += starts_row(builder, i, step);
	return rows;
}

static uint64_t choose_step(const struct builder *builder, size_t most_rows)
{
	uint64_t step = 1;

	for (size_t next = 1; count_rows(builder, step) > OP_MAX(most_rows, (size_t)1); next++)
		step = next < OP_COUNT_OF(round_steps) ? (uint64_t)round_steps[next] : 2 * step;
	return step;
}

static void add_window(struct op_timeline_row *row, const struct op_dated_range *window)
{
	row->start = OP_MIN(row->start, window->start);
	row->end = OP_MAX(row->end, window->end);
	row->window_count++;
	if (window->end > window->start)
		op_increase(&row->duration_ns, (uint64_t)window->end - (uint64_t)window->start);
	op_increase(&row->machine.busy_ns, window->machine.busy_ns);
	op_increase(&row->machine.idle_ns, window->machine.idle_ns);
	op_increase(&row->machine.steal_ns, window->machine.steal_ns);
}

static bool make_rows(struct builder *builder, uint64_t step)
{
	struct op_timeline_table *table = builder->table;

	for (size_t i = 0; i < builder->windows.len; i++) {
		const size_t index = (size_t)builder->windows.items[i].index;
		const struct op_dated_range *window = &builder->series->windows.items[index];
		const struct op_timeline_row empty = { .start = window->start,
						       .end = window->start };

		if (starts_row(builder, i, step) && !op_array_push(&table->rows, empty))
			return false;
		builder->row_of[index] = table->rows.len - 1;
		add_window(&table->rows.items[table->rows.len - 1], window);
	}
	return true;
}

/* A block counts in the window that holds its first flush, as it does for since: and until:. */
static bool add_sum(struct builder *builder, const struct op_time_sum *sum)
{
	const struct op_dated_range *window =
		op_time_series_window_at(builder->series, &sum->range.run, sum->range.first);

	if (!window)
		return true;
	const size_t key[] = { builder->row_of[window - builder->series->windows.items],
			       (uintptr_t)sum->app };
	struct op_timeline_row *row = &builder->table->rows.items[key[0]];
	bool added;
	size_t *index = op_dict_add(&builder->shares, key, sizeof(key), &added);

	if (!index ||
	    (added && !op_array_push(&row->shares, (struct op_timeline_share){ .name = sum->app })))
		return false;
	if (added)
		*index = row->shares.len - 1;
	op_tally_add(&row->shares.items[*index].tally, sum->tally);
	op_tally_add(&row->total, sum->tally);
	return true;
}

static int compare_shares(const void *left, const void *right)
{
	const struct op_timeline_share *a = left, *b = right;

	return op_tally_compare(b->tally, a->tally) ?: strcmp(a->name, b->name);
}

int op_timeline_table_build(const struct op_profile *profile, const struct op_profile_event *event,
			    size_t most_rows, struct op_error *err, struct op_timeline_table *table)
{
	const struct op_time_series *series = &profile->time_series;
	OP_AUTO(builder_deinit)
	struct builder builder = { .series = series,
				   .table = table,
				   .row_of = calloc(series->windows.len + 1, sizeof(size_t)),
				   .shares.value_size = sizeof(size_t) };
	uint64_t samples = 0;

	if (!profile->duration_ns)
		return op_hint(
			err, op_fail(err, ENODATA, "these samples do not say when they were taken"),
			"A timeline needs a recording of operf, opcontrol or perf.");
	if (!builder.row_of || !sort_windows(&builder, local_offset(profile->end)) ||
	    !make_rows(&builder, choose_step(&builder, most_rows)))
		return op_fail_memory(err);
	for (size_t i = 0; i < op_dict_len(&series->sums); i++) {
		const struct op_time_sum *sum = op_dict_at(&series->sums, i);

		if (sum->event != event)
			continue;
		op_increase(&samples, sum->tally.count);
		if (!add_sum(&builder, sum))
			return op_fail_memory(err);
	}
	if (samples != event->total.count)
		return op_hint(err,
			       op_fail(err, EINVAL, "a timeline cannot be filtered by function"),
			       "Select with the profile specification, as in program:NAME.");
	for (size_t i = 0; i < table->rows.len; i++)
		op_array_sort(&table->rows.items[i].shares, compare_shares);
	return 0;
}

void op_timeline_table_deinit(struct op_timeline_table *table)
{
	for (size_t i = 0; i < table->rows.len; i++)
		op_array_deinit(&table->rows.items[i].shares);
	op_array_deinit(&table->rows);
}
