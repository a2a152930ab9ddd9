// SPDX-License-Identifier: GPL-2.0-or-later
#include "libutil/array.h"

#include "libutil/cleanup.h"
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

/* Copy @from to @to in the order of the byte at @shift, keeping the order of those that share it.
 */
static void deal_by_byte(const uint64_t *from, size_t count, int shift, uint64_t *to)
{
	size_t next[UINT8_MAX + 2] = { 0 };

	for (size_t i = 0; i < count; i++)
		next[(from[i] >> shift & UINT8_MAX) + 1]++;
	for (size_t byte = 0; byte < UINT8_MAX; byte++)
		next[byte + 1] += next[byte];
	for (size_t i = 0; i < count; i++)
		to[next[from[i] >> shift & UINT8_MAX]++] = from[i];
}

/* Addresses differ in three or four bytes, so a radix sort takes a tenth of qsort()'s time. */
static void sort_u64(uint64_t *values, size_t count)
{
	enum { FEWEST_FOR_RADIX = 64 };
	uint64_t varying = 0;
	bool sorted = true;

	for (size_t i = 1; i < count; i++) {
		varying |= values[i - 1] ^ values[i];
		sorted &= values[i - 1] <= values[i];
	}
	if (sorted)
		return;
	OP_AUTO_FREE uint64_t *spare =
		count < FEWEST_FOR_RADIX ? NULL : reallocarray(NULL, count, sizeof(*spare));

	if (!spare) {
		op_sort(values, count, sizeof(*values), op_compare_u64);
		return;
	}
	for (int shift = 0; shift < 64; shift += 8) {
		if (!(varying >> shift & UINT8_MAX))
			continue;
		deal_by_byte(values, count, shift, spare);
		memcpy(values, spare, count * sizeof(*values));
	}
}

size_t op_sort_unique_u64(uint64_t *values, size_t count)
{
	size_t kept = 0;

	sort_u64(values, count);
	for (size_t i = 0; i < count; i++) {
		if (!kept || values[kept - 1] != values[i])
			values[kept++] = values[i];
	}
	return kept;
}

size_t op_lower_bound_u64(const uint64_t *values, size_t count, uint64_t value)
{
	size_t low = 0;

	/* Halving without a branch: which way a search goes cannot be predicted. */
	for (; count; count /= 2)
		low += (count - count / 2) & -(size_t)(values[low + count / 2] < value);
	return low;
}
