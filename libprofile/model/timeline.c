// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/model/timeline.h"

#include "libutil/cleanup.h"

enum { NS_PER_MILLISECOND = 1000000 };

struct ranked_app {
	const char *app;
	struct op_tally tally;
};

bool op_time_series_add(struct op_time_series *time_series, const struct op_range *range,
			const struct op_profile_event *event, const char *app,
			struct op_tally tally)
{
	struct {
		struct op_range range;
		uint64_t event, app;
	} key = { *range, (uintptr_t)event, (uintptr_t)app };

	time_series->sums.value_size = sizeof(struct op_time_sum);
	struct op_time_sum *sum = op_dict_add(&time_series->sums, &key, sizeof(key), NULL);

	if (!sum)
		return false;
	op_tally_add(&tally, sum->tally);
	*sum = (struct op_time_sum){ *range, event, app, tally };
	return true;
}

static int compare_to_flush(const struct op_range *range, const struct op_run_id *run,
			    uint64_t flush)
{
	return memcmp(&range->run, run, sizeof(*run)) ?: op_compare_u64(&range->first, &flush);
}

static int compare_windows(const void *a, const void *b)
{
	const struct op_dated_range *left = a, *right = b;

	return compare_to_flush(&left->range, &right->range.run, right->range.first);
}

void op_time_series_sort_windows(struct op_time_series *time_series)
{
	op_array_sort(&time_series->windows, compare_windows);
}

void op_time_series_deinit(struct op_time_series *time_series)
{
	op_array_deinit(&time_series->windows);
	op_dict_deinit(&time_series->sums);
}

const struct op_dated_range *op_time_series_window_at(const struct op_time_series *time_series,
						      const struct op_run_id *run, uint64_t flush)
{
	const struct op_dated_range *windows = time_series->windows.items;
	size_t after = OP_SEARCH(i, time_series->windows.len,
				 compare_to_flush(&windows[i].range, run, flush) <= 0);

	if (!after || memcmp(&windows[after - 1].range.run, run, sizeof(*run)) != 0)
		return NULL;
	return &windows[after - 1];
}

static int64_t milliseconds(int64_t nanoseconds)
{
	return OP_MAX(nanoseconds, 0) / NS_PER_MILLISECOND;
}

static void add_edge(struct op_timeline *timeline, int64_t moment)
{
	timeline->edges_ms[++timeline->column_count] = moment;
}

/*
 * Choose column edges from the sorted @moments at which windows start or end. Each column is at
 * least `min_width` wide and starts before the last moment, so there are at most
 * OP_TIMELINE_COLUMNS.
 */
static void choose_edges(struct op_timeline *timeline, const uint64_t *moments, size_t count)
{
	int64_t min_width = (int64_t)(moments[count - 1] - moments[0]) / OP_TIMELINE_COLUMNS + 1;
	bool edge_pending = false;

	timeline->edges_ms[0] = (int64_t)moments[0];
	for (size_t i = 1; i < count; i++) {
		int64_t edge = timeline->edges_ms[timeline->column_count];
		int64_t moment = (int64_t)moments[i];

		/*
		 * Close a short window's column early, or its samples would seem to fill the long
		 * gap after it.
		 */
		if (edge_pending && moment - edge >= 2 * min_width)
			add_edge(timeline, edge + min_width);
		edge_pending = moment - edge < min_width;
		if (!edge_pending)
			add_edge(timeline, moment);
	}
	if (edge_pending)
		add_edge(timeline, timeline->edges_ms[timeline->column_count] + min_width);
}

static bool lay_out_columns(const struct op_time_series *time_series, struct op_timeline *timeline)
{
	OP_AUTO(op_array_deinit_at) OP_ARRAY(uint64_t) moments = { 0 };

	for (size_t i = 0; i < time_series->windows.len; i++) {
		const struct op_dated_range *window = &time_series->windows.items[i];

		if (window->start > 0 &&
		    (!op_array_push(&moments, (uint64_t)milliseconds(window->start)) ||
		     !op_array_push(&moments, (uint64_t)milliseconds(window->end))))
			return false;
	}
	if (moments.len)
		choose_edges(timeline, moments.items,
			     op_sort_unique_u64(moments.items, moments.len));
	return true;
}

static int compare_busiest(const void *a, const void *b)
{
	const struct ranked_app *left = a, *right = b;

	return op_tally_compare(right->tally, left->tally) ?: strcmp(left->app, right->app);
}

static bool choose_series(const struct op_time_series *time_series,
			  const struct op_profile_event *event, struct op_timeline *timeline)
{
	OP_AUTO(op_dict_deinit) struct op_dict apps = { .value_size = sizeof(struct ranked_app) };
	OP_AUTO(op_array_deinit_at) OP_ARRAY(struct ranked_app) ranking = { 0 };

	for (size_t i = 0; i < op_dict_len(&time_series->sums); i++) {
		const struct op_time_sum *sum = op_dict_at(&time_series->sums, i);

		if (sum->event != event)
			continue;
		struct ranked_app *app = op_dict_add(&apps, sum->app, strlen(sum->app), NULL);

		if (!app)
			return false;
		app->app = sum->app;
		op_tally_add(&app->tally, sum->tally);
	}
	for (size_t i = 0; i < op_dict_len(&apps); i++) {
		if (!op_array_push(&ranking, *(struct ranked_app *)op_dict_at(&apps, i)))
			return false;
	}
	op_array_sort(&ranking, compare_busiest);
	timeline->series_count = OP_MIN(ranking.len, OP_COUNT_OF(timeline->series));
	for (size_t i = 0; i < ranking.len && i < OP_TIMELINE_APPS; i++)
		timeline->series[i].app = ranking.items[i].app;
	return true;
}

static struct op_timeline_series *series_of(struct op_timeline *timeline, const char *app)
{
	struct op_timeline_series *series = timeline->series;

	while (series->app && strcmp(series->app, app) != 0)
		series++;
	return series;
}

/* Subtract the fraction @share from *@amount, and return what was subtracted. */
static uint64_t take_share(uint64_t *amount, double share)
{
	uint64_t taken = OP_MIN((uint64_t)((double)*amount * share + 0.5), *amount);

	*amount -= taken;
	return taken;
}

static void spread(struct op_timeline *timeline, const struct op_time_sum *sum, int64_t start,
		   int64_t end)
{
	struct op_tally *columns = series_of(timeline, sum->app)->columns, left = sum->tally;
	size_t column = 0;

	for (; column + 1 < timeline->column_count; column++) {
		int64_t edge = timeline->edges_ms[column + 1];

		if (edge <= start)
			continue;
		if (edge >= end)
			break;
		double share = (double)(edge - start) / (double)(end - start);

		op_tally_add(&columns[column],
			     (struct op_tally){ take_share(&left.count, share),
						take_share(&left.weight, share) });
		start = edge;
	}
	op_tally_add(&columns[column], left);
}

int op_timeline_build(const struct op_time_series *time_series,
		      const struct op_profile_event *event, struct op_error *err,
		      struct op_timeline *ret)
{
	memset(ret, 0, sizeof(*ret));
	if (!lay_out_columns(time_series, ret) || !choose_series(time_series, event, ret))
		return op_fail_memory(err);
	for (size_t i = 0; ret->column_count && i < op_dict_len(&time_series->sums); i++) {
		const struct op_time_sum *sum = op_dict_at(&time_series->sums, i);
		const struct op_range *range = &sum->range;
		const struct op_dated_range *first =
			op_time_series_window_at(time_series, &range->run, range->first);
		const struct op_dated_range *last =
			op_time_series_window_at(time_series, &range->run, range->last);

		if (sum->event == event && first && last && first->start > 0)
			spread(ret, sum, milliseconds(first->start), milliseconds(last->end));
	}
	return 0;
}
