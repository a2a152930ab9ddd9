// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/model/timeline.h"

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
