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

typedef uint64_t __attribute__((may_alias)) word;

/* Each pass of a radix sort goes through 256 buckets, however few the items are. */
enum { LEAST_FOR_RADIX = 32 };

/* Copy the items up to @end to @to, in the order of the byte at @shift of their first words. */
static void radix_pass(const word *from, const word *end, size_t words, int shift, word *to)
{
	size_t next[UINT8_MAX + 2] = { 0 };

	for (const word *item = from; item < end; item += words)
		next[(*item >> shift & UINT8_MAX) + 1] += words;
	for (size_t byte = 0; byte < UINT8_MAX; byte++)
		next[byte + 1] += next[byte];
	for (const word *item = from; item < end; item += words) {
		size_t *place = &next[*item >> shift & UINT8_MAX];
		word *copy = to + *place;

		*place += words;
		*copy = *item;
		for (size_t i = 1; i < words; i++)
			copy[i] = item[i];
	}
}

static void insertion_sort(word *items, size_t count, size_t words)
{
	for (word *next = items + words; next < items + count * words; next += words) {
		for (word *at = next; at > items && *(at - words) > *at; at -= words) {
			word *before = at - words;

			for (size_t i = 0; i < words; i++) {
				const word moved = before[i];

				before[i] = at[i];
				at[i] = moved;
			}
		}
	}
}

/* Addresses differ in three or four bytes, so a radix sort takes a fraction of qsort()'s time. */
void op_sort_by_u64(void *items, size_t count, size_t size)
{
	const size_t words = size / sizeof(word);
	word *from = items;
	uint64_t varying = 0;
	bool sorted = true;

	for (size_t i = words; i < count * words; i += words) {
		varying |= from[i - words] ^ from[i];
		sorted &= from[i - words] <= from[i];
	}
	if (sorted)
		return;
	if (count < LEAST_FOR_RADIX) {
		insertion_sort(items, count, words);
		return;
	}
	OP_AUTO_FREE word *spare = reallocarray(NULL, count, size);

	if (!spare) {
		op_sort(items, count, size, op_compare_u64);
		return;
	}
	for (int shift = 0; shift < 64; shift += 8) {
		word *to = from == items ? spare : items;

		if (!(varying >> shift & UINT8_MAX))
			continue;
		radix_pass(from, from + count * words, words, shift, to);
		from = to;
	}
	if (from != items)
		memcpy(items, from, count * size);
}

size_t op_sort_unique_u64(uint64_t *values, size_t count)
{
	size_t kept = 0;

	op_sort_by_u64(values, count, sizeof(*values));
	for (size_t i = 0; i < count; i++) {
		if (!kept || values[kept - 1] != values[i])
			values[kept++] = values[i];
	}
	return kept;
}

size_t op_lower_bound_u64(const uint64_t *values, size_t count, uint64_t value)
{
	return OP_SEARCH(i, count, values[i] < value);
}
