// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/model/contexts.h"

enum { SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

/* Each step divides the next, so a longer step never splits what a shorter one joined. */
static int64_t next_step(int64_t step)
{
	static const int steps[] = {
		1,	     10,       100,	   SECOND,	5 * SECOND,  10 * SECOND,
		30 * SECOND, MINUTE,   5 * MINUTE, 10 * MINUTE, 30 * MINUTE, HOUR,
		2 * HOUR,    6 * HOUR, 12 * HOUR,  DAY,
	};

	for (size_t i = 0; i < OP_COUNT_OF(steps); i++) {
		if (steps[i] > step)
			return steps[i];
	}
	return 2 * step;
}

struct op_time_slice op_time_slice_of(const struct op_dated_range *window)
{
	const int64_t ms = OP_NS_PER_MS, start = OP_MAX(window->start, 0) / ms;

	return (struct op_time_slice){ start, OP_MAX(window->end / ms, start + 1) };
}

int op_time_slice_compare(const void *a, const void *b)
{
	return OP_COMPARE(((const struct op_time_slice *)a)->start_ms,
			  ((const struct op_time_slice *)b)->start_ms);
}

static void join_by_next_step(struct op_time_slices *slices)
{
	const int64_t step = slices->step_ms = next_step(slices->step_ms);
	struct op_time_slice *all = slices->all.items;
	size_t kept = 0;

	for (size_t i = 0; i < slices->all.len; i++) {
		if (kept && all[kept - 1].start_ms / step == all[i].start_ms / step)
			all[kept - 1].end_ms = OP_MAX(all[kept - 1].end_ms, all[i].end_ms);
		else
			all[kept++] = all[i];
	}
	slices->all.len = kept;
}

void op_time_slices_join(struct op_time_slices *slices, size_t most)
{
	while (!slices->step_ms || slices->all.len > most)
		join_by_next_step(slices);
}

size_t op_time_slices_find(const struct op_time_slices *slices, int64_t moment_ms)
{
	const size_t after =
		OP_SEARCH(i, slices->all.len, slices->all.items[i].start_ms <= moment_ms);

	return after ? after - 1 : 0;
}

void op_sample_contexts_deinit(struct op_sample_contexts *contexts)
{
	op_array_deinit(&contexts->slices.all);
	op_dict_deinit(&contexts->all);
}

static bool cut_into_slices(struct op_time_series *times, struct op_time_slices *slices)
{
	op_time_series_sort_windows(times);
	for (size_t i = 0; i < times->windows.len; i++) {
		if (!op_array_push(&slices->all, op_time_slice_of(&times->windows.items[i])))
			return false;
	}
	op_array_sort(&slices->all, op_time_slice_compare);
	op_time_slices_join(slices, OP_MAX_TIME_SLICES);
	return true;
}

const struct op_sample_context *op_sample_contexts_find(struct op_sample_contexts *contexts,
							struct op_time_series *times,
							struct op_owners *owners,
							const struct op_range *range,
							struct op_labels labels)
{
	struct op_time_slices *slices = &contexts->slices;

	if (!slices->step_ms && !cut_into_slices(times, slices))
		return NULL;
	const struct op_dated_range *window =
		op_time_series_window_at(times, &range->run, range->first);
	const struct op_sample_context key = {
		.slice =
			window ? op_time_slices_find(slices, op_time_slice_of(window).start_ms) : 0,
		.process = op_owners_find_of_kind(owners, OP_OWNER_PROCESS, labels),
		.thread = op_owners_find_of_kind(owners, OP_OWNER_THREAD, labels),
		.cgroup = op_owners_find_of_kind(owners, OP_OWNER_CGROUP, labels),
		.runnable = !strcmp(op_labels_get(labels, OP_LABEL_STATE) ?: "", "runnable"),
	};

	if (!key.process || !key.thread || !key.cgroup)
		return NULL;
	contexts->all.value_size = sizeof(key);
	struct op_sample_context *context = op_dict_add(&contexts->all, &key, sizeof(key), NULL);

	if (context)
		*context = key;
	return context;
}
