// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/counts.h"

#include <stdlib.h>

#include "libutil/cleanup.h"
#include "libutil/macros.h"

enum { FIRST_CELL_COUNT = 4096 };

void op_counts_release(struct op_counts *counts)
{
	free(counts->cells);
	free(counts->excess);
	*counts = (struct op_counts){ 0 };
}

static size_t home_of(uint32_t series, uint64_t key)
{
	return (size_t)op_hash_u64(key ^ (uint64_t)series << 36);
}

static bool grow(struct op_counts *counts)
{
	size_t count = counts->cells ? counts->cell_count * 2 : FIRST_CELL_COUNT;
	OP_AUTO_FREE struct op_count_cell *cells = calloc(count, sizeof(*cells));
	OP_AUTO_FREE int64_t *excess = counts->excess ? calloc(count, sizeof(*excess)) : NULL;

	if (!cells || (counts->excess && !excess) || count > INT32_MAX)
		return false;
	for (size_t i = 0; counts->cells && i < counts->cell_count; i++) {
		const struct op_count_cell *cell = &counts->cells[i];
		size_t at = home_of(cell->series, cell->key) & (count - 1);

		if (!cell->count)
			continue;
		while (cells[at].count)
			at = (at + 1) & (count - 1);
		cells[at] = *cell;
		if (excess)
			excess[at] = counts->excess[i];
	}
	free(counts->cells);
	free(counts->excess);
	counts->cells = OP_TAKE(cells);
	counts->excess = OP_TAKE(excess);
	counts->cell_count = count;
	return true;
}

bool op_counts_record(struct op_counts *counts, uint32_t series, uint64_t key, uint32_t count,
		      int64_t excess)
{
	if (counts->sealed ? !counts->cells :
			     counts->len >= counts->cell_count / 8 * 7 && !grow(counts))
		return false;
	if (excess && !counts->excess) {
		counts->excess = calloc(counts->cell_count, sizeof(*counts->excess));
		if (!counts->excess)
			return false;
	}

	size_t mask = counts->cell_count - 1;
	size_t at = home_of(series, key) & mask;
	struct op_count_cell *cell = &counts->cells[at];

	while (cell->count &&
	       (cell->key != key || cell->series != series || cell->count > UINT32_MAX - count)) {
		at = (at + 1) & mask;
		cell = &counts->cells[at];
	}
	if (counts->sealed && !cell->count)
		return false;
	counts->len += !cell->count;
	*cell = (struct op_count_cell){ .key = key,
					.series = series,
					.count = cell->count + count };
	if (excess)
		counts->excess[at] = (int64_t)((uint64_t)counts->excess[at] + (uint64_t)excess);
	return true;
}

static int compare_keys(const void *a, const void *b, void *context)
{
	const struct op_count_cell *cells = context;

	return OP_COMPARE(cells[*(const uint32_t *)a].key, cells[*(const uint32_t *)b].key);
}

uint32_t *op_counts_sorted(const struct op_counts *counts, size_t series_count)
{
	OP_AUTO_FREE uint32_t *order = calloc(counts->len + 1, sizeof(*order));
	OP_AUTO_FREE size_t *next = calloc(series_count + 1, sizeof(*next));

	if (!order || !next)
		return NULL;
	for (size_t i = 0; i < counts->cell_count; i++)
		if (counts->cells[i].count)
			next[counts->cells[i].series + 1]++;
	for (size_t series = 0; series < series_count; series++)
		next[series + 1] += next[series];
	for (size_t i = 0; i < counts->cell_count; i++) {
		if (counts->cells[i].count)
			order[next[counts->cells[i].series]++] = (uint32_t)i;
	}
	for (size_t series = 0, start = 0; series < series_count; start = next[series++])
		qsort_r(order + start, next[series] - start, sizeof(*order), compare_keys,
			counts->cells);
	return OP_TAKE(order);
}

size_t op_counts_bytes(const struct op_counts *counts)
{
	return counts->cell_count *
	       (sizeof(*counts->cells) + (counts->excess ? sizeof(*counts->excess) : 0));
}
