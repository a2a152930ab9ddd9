// SPDX-License-Identifier: GPL-2.0-or-later
/* Growable arrays, with sorting and binary search. A zeroed array is empty. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define OP_ARRAY(type) \
	struct { \
		__typeof__(type) *items; \
		size_t len, capacity; \
	}

/** Make room for @count items in all. False when memory runs out; the array is then unchanged. */
#define op_array_reserve(array, count) \
	({ \
		size_t wanted_ = (count); \
		if (wanted_ > (array)->capacity) \
			(array)->items = op_grow((array)->items, &(array)->capacity, wanted_, \
						 sizeof(*(array)->items)); \
		wanted_ <= (array)->capacity; \
	})

/** Append a value. False when memory runs out. Pointers into the array do not survive this. */
#define op_array_push(array, ...) \
	(op_array_reserve(array, (array)->len + 1) && \
	 ((array)->items[(array)->len] = (__VA_ARGS__), ++(array)->len))

#define op_array_sort(array, compare) \
	op_sort((array)->items, (array)->len, sizeof(*(array)->items), compare)

#define op_array_deinit(array) (free((array)->items), (void)memset(array, 0, sizeof(*(array))))

/** For `OP_AUTO(op_array_deinit_at) OP_ARRAY(int) numbers = { 0 };`. */
static inline void op_array_deinit_at(void *array)
{
	void *items;

	memcpy(&items, array, sizeof(items));
	free(items);
}

/**
 * Reallocate @items for at least @wanted items, and update *@capacity. When memory runs out, @items
 * is returned and *@capacity is unchanged.
 */
void *op_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

/** qsort(), except that @items may be NULL when there are none. */
void op_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

int op_compare_u64(const void *a, const void *b);

/**
 * Sort items by the uint64_t that each begins with. @size is a multiple of 8. Equal ones keep their
 * order, unless memory is short.
 */
void op_sort_by_u64(void *items, size_t count, size_t size);

/** Sort @values and drop repeats. Returns how many are left. */
size_t op_sort_unique_u64(uint64_t *values, size_t count);

/**
 * Binary search over the indexes below @count. @goes_before is an expression in the variable named
 * @index, which is true up to some index and false from there on. The result is that index, or
 * @count. The search halves without a branch, since which way it goes cannot be predicted.
 *
 *	size_t first_late = OP_SEARCH(i, events.len, events.items[i].time < deadline);
 */
#define OP_SEARCH(index, count, goes_before) \
	({ \
		size_t low_ = 0; \
		for (size_t left_ = (count); left_; left_ /= 2) { \
			const size_t index = low_ + left_ / 2; \
			low_ += (left_ - left_ / 2) & -(size_t) !!(goes_before); \
		} \
		low_; \
	})

/** The index of the first of the sorted @values that is not below @value, or @count. */
size_t op_lower_bound_u64(const uint64_t *values, size_t count, uint64_t value);
