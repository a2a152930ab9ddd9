// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/window_index.h"

uint64_t op_window_count(const struct op_window *window, const char *name)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < window->counter_count; i++) {
		if (!strcmp(window->counters[i].name, name))
			sum = op_add_saturating(sum, window->counters[i].value);
	}
	return sum;
}

bool op_window_is_expired(const struct op_window *window)
{
	uint64_t expired = op_window_count(window, OP_COUNTER_EXPIRED);

	return expired && expired == op_window_count(window, OP_COUNTER_STORED);
}

bool op_window_index_add(op_window_index *index, const struct op_window *window)
{
	const struct op_indexed_window added = { .range = window->range,
						 .position = (uint32_t)index->len,
						 .expired = op_window_is_expired(window) };

	return op_array_push(index, added);
}

/* Order ranges by run and first flush, with each range before the ranges inside it. */
static int compare_ranges(const struct op_range *a, const struct op_range *b)
{
	return memcmp(&a->run, &b->run, sizeof(a->run)) ?:
		       OP_COMPARE(a->first, b->first)	?:
							  OP_COMPARE(b->last, a->last);
}

static int compare_windows(const void *left, const void *right)
{
	const struct op_indexed_window *a = left, *b = right;

	return compare_ranges(&a->range, &b->range) ?: OP_COMPARE(a->position, b->position);
}

static bool holds(const struct op_range *outer, const struct op_range *inner)
{
	return !memcmp(&outer->run, &inner->run, sizeof(outer->run)) &&
	       outer->first <= inner->first && inner->last <= outer->last;
}

void op_window_index_finish(op_window_index *index)
{
	uint32_t outermost = 0;

	op_array_sort(index, compare_windows);
	for (uint32_t i = 0; i < index->len; i++) {
		if (!holds(&index->items[outermost].range, &index->items[i].range))
			outermost = i;
		index->items[i].outermost = outermost;
	}
}

const struct op_indexed_window *op_window_index_find(const op_window_index *index,
						     const struct op_range *range)
{
	const size_t after =
		OP_SEARCH(i, index->len, compare_ranges(&index->items[i].range, range) <= 0);

	if (!after)
		return NULL;
	const struct op_indexed_window *found = &index->items[after - 1];

	if (!op_range_equal(&found->range, range))
		found = &index->items[found->outermost];
	return holds(&found->range, range) ? found : NULL;
}
