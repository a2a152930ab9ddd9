// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/select/expiry.h"

#include "libformat/select/units.h"

struct totals {
	size_t window;
	uint64_t stored;
	/*
	 * Samples found in blocks plus samples counted as expired. Any excess over `stored` was
	 * recovered from another input.
	 */
	uint64_t accounted_for;
};

int op_expiry_init(struct op_expiry *expiry, size_t window_count, struct op_error *err)
{
	expiry->totals_by_window.value_size = sizeof(struct totals);
	expiry->pool =
		op_arena_alloc(&expiry->totals_by_window.arena, window_count, sizeof(size_t));
	if (!expiry->pool)
		return op_fail_memory(err);
	for (size_t i = 0; i < window_count; i++)
		expiry->pool[i] = i;
	return 0;
}

void op_expiry_deinit(struct op_expiry *expiry)
{
	op_dict_deinit(&expiry->totals_by_window);
	op_buffer_deinit(&expiry->key);
	op_array_deinit(&expiry->counters);
}

static struct totals *find_totals(struct op_expiry *expiry, size_t window, const char *event)
{
	struct op_buffer *key = &expiry->key;

	key->len = 0;
	op_buffer_add_string(key, event);
	op_buffer_add_varint(key, window);
	struct totals *totals =
		key->failed ? NULL :
			      op_dict_add(&expiry->totals_by_window, key->data, key->len, NULL);

	if (totals)
		totals->window = window;
	return totals;
}

static int add_totals(struct op_expiry *expiry, const char *event, struct totals sums,
		      struct op_error *err)
{
	struct totals *totals = find_totals(expiry, sums.window, event);

	if (!totals)
		return op_fail_memory(err);
	totals->stored = op_add_saturating(totals->stored, sums.stored);
	totals->accounted_for = op_add_saturating(totals->accounted_for, sums.accounted_for);
	return 0;
}

int op_expiry_add_window(struct op_expiry *expiry, size_t index, const struct op_window *window,
			 struct op_error *err)
{
	for (size_t i = 0; i < window->counter_count; i++) {
		const struct op_counter *counter = &window->counters[i];
		struct totals sums = { .window = index };

		if (!strcmp(counter->name, OP_COUNTER_STORED))
			sums.stored = counter->value;
		else if (!strcmp(counter->name, OP_COUNTER_EXPIRED))
			sums.accounted_for = counter->value;
		else
			continue;
		OP_TRY(add_totals(expiry, counter->event, sums, err));
	}
	return 0;
}

int op_expiry_add_block(struct op_expiry *expiry, const struct op_window_plan *plan,
			const struct op_block *block, struct op_error *err)
{
	const op_range_candidates *windows = &plan->chosen;
	size_t first;

	if ((block->kind != OP_BLOCK_FLAT && block->kind != OP_BLOCK_STACKS) ||
	    !op_window_plan_find(plan, &block->range, &first))
		return 0;
	for (size_t i = first + 1; i < windows->len; i++) {
		if (windows->items[i]->scope != windows->items[first]->scope ||
		    windows->items[i]->first > block->range.last)
			break;
		expiry->pool[i] = i - 1;
	}
	for (size_t i = 0; i < block->series_count; i++) {
		const struct op_series *series = &block->series[i];
		const char *event = op_labels_get(series->labels, OP_LABEL_EVENT);
		struct totals sums = { .window = first, .accounted_for = op_series_total(series) };

		OP_TRY(add_totals(expiry, event ? event : "", sums, err));
	}
	return 0;
}

int op_expiry_sum_pools(struct op_expiry *expiry, size_t window_count, struct op_error *err)
{
	for (size_t i = 0; i < window_count; i++)
		expiry->pool[i] = expiry->pool[expiry->pool[i]];
	for (size_t i = 0; i < op_dict_len(&expiry->totals_by_window); i++) {
		const struct totals *totals = op_dict_at(&expiry->totals_by_window, i);
		const char *event = op_dict_entry_of(totals)->key;
		struct totals sums = *totals;

		sums.window = expiry->pool[totals->window];
		if (sums.window != totals->window)
			OP_TRY(add_totals(expiry, event, sums, err));
	}
	return 0;
}

int op_expiry_correct(struct op_expiry *expiry, size_t index, struct op_window *window,
		      struct op_error *err)
{
	if (!expiry->pool)
		return 0;
	expiry->counters.len = 0;
	for (size_t i = 0; i < window->counter_count; i++) {
		struct op_counter counter = window->counters[i];

		if (!strcmp(counter.name, OP_COUNTER_EXPIRED)) {
			struct totals *totals =
				find_totals(expiry, expiry->pool[index], counter.event);

			if (!totals)
				return op_fail_memory(err);
			uint64_t surplus = totals->accounted_for -
					   OP_MIN(totals->accounted_for, totals->stored);
			uint64_t recovered = OP_MIN(surplus, counter.value);

			counter.value -= recovered;
			totals->accounted_for -= recovered;
		}
		if (!op_array_push(&expiry->counters, counter))
			return op_fail_memory(err);
	}
	window->counters = expiry->counters.items;
	return 0;
}
