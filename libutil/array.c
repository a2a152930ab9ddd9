// SPDX-License-Identifier: GPL-2.0-or-later
#include "libutil/array.h"

#include "libutil/macros.h"

void *op_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	size_t grown = OP_MAX(wanted, *capacity + *capacity / 2 + 4);
	void *moved = reallocarray(items, grown, item_size);

	if (!moved)
		return items;
	*capacity = grown;
	return moved;
}

void op_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	if (count > 1)
		qsort(items, count, size, compare);
}

int op_compare_u64(const void *a, const void *b)
{
	return OP_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

size_t op_sort_unique_u64(uint64_t *values, size_t count)
{
	size_t kept = 0;

	op_sort(values, count, sizeof(*values), op_compare_u64);
	for (size_t i = 0; i < count; i++) {
		if (!kept || values[kept - 1] != values[i])
			values[kept++] = values[i];
	}
	return kept;
}

size_t op_lower_bound_u64(const uint64_t *values, size_t count, uint64_t value)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (values[middle] < value)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}
