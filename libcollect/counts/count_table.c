// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/counts/count_table.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "libutil/array.h"
#include "libutil/cleanup.h"
#include "libutil/macros.h"

enum { FIRST_CELL_COUNT = 4096, HUGE_PAGE_BYTES = 2 << 20 };

/*
 * Allocate zeroed cells, aligned to huge pages if the table is large. Samples land all over the
 * table, so with small pages most of them would miss the TLB.
 */
static struct op_count_cell *map_cells(size_t count)
{
	const size_t bytes = count * sizeof(struct op_count_cell);
	const size_t slack = bytes < HUGE_PAGE_BYTES ? 0 : HUGE_PAGE_BYTES;
	char *mapped = mmap(NULL, bytes + slack, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | (slack ? 0 : MAP_POPULATE), -1, 0);

	if (mapped == MAP_FAILED)
		return NULL;
	if (!slack)
		return (void *)mapped;
	const size_t before = -(uintptr_t)mapped % HUGE_PAGE_BYTES;

	if (before)
		munmap(mapped, before);
	munmap(mapped + before + bytes, slack - before);
	madvise(mapped + before, bytes, MADV_HUGEPAGE);
	/* Sharing the table with a forked helper would break its huge pages up. */
	madvise(mapped + before, bytes, MADV_DONTFORK);
	return (void *)(mapped + before);
}

static void free_table(struct op_count_table *counts)
{
	if (counts->cells)
		munmap(counts->cells, counts->cell_count * sizeof(*counts->cells));
	free(counts->excess);
}

void op_count_table_release(struct op_count_table *counts)
{
	free_table(counts);
	/*
	 * The next table starts at half of this size. That saves most of the growing, yet a table
	 * that filled the memory budget does not fill it again at once. After a quiet window it
	 * starts smaller still.
	 */
	size_t next_count = counts->cell_count / 2;

	while (next_count > counts->len * 4)
		next_count /= 2;
	*counts = (struct op_count_table){ .first_cell_count = next_count,
					   .allowance = counts->allowance };
}

/*
 * The cell at which the search for a key starts. Taking the top bits of a product spreads
 * neighbouring keys evenly, and keeps their order when the table doubles, so that growing writes
 * memory sequentially.
 */
static size_t home_of(size_t cell_count, uint32_t series, uint64_t key)
{
	const uint64_t spread = (key + series * UINT64_C(0xd6e8feb86659fd93)) * OP_GOLDEN_RATIO;

	return (size_t)((spread >> 32) * cell_count >> 32);
}

/* Double the table, or seal it if that is not allowed. False when memory runs out. */
static __attribute__((noinline)) bool grow(struct op_count_table *counts)
{
	size_t count = counts->cells ? counts->cell_count * 2 :
				       OP_MAX(counts->first_cell_count, (size_t)FIRST_CELL_COUNT);
	const size_t cell_bytes =
		sizeof(*counts->cells) + (counts->excess ? sizeof(*counts->excess) : 0);

	if (!op_may_take(counts->allowance, OP_MEMORY_COUNTS, count * cell_bytes)) {
		counts->sealed = counts->cells != NULL;
		if (counts->sealed)
			return true;
		count = FIRST_CELL_COUNT;
	}
	OP_AUTO_FREE int64_t *excess = counts->excess ? calloc(count, sizeof(*excess)) : NULL;

	if ((counts->excess && !excess) || count > INT32_MAX / sizeof(*counts->cells))
		return false;
	struct op_count_cell *cells = map_cells(count);

	if (!cells)
		return false;
	for (size_t i = 0; counts->cells && i < counts->cell_count; i++) {
		const struct op_count_cell *cell = &counts->cells[i];
		size_t at = home_of(count, cell->series, cell->key);

		if (!cell->count)
			continue;
		while (cells[at].count)
			at = (at + 1) & (count - 1);
		cells[at] = *cell;
		if (excess)
			excess[at] = counts->excess[i];
	}
	free_table(counts);
	counts->cells = cells;
	counts->excess = OP_TAKE(excess);
	counts->cell_count = count;
	/*
	 * A small table is kept half empty for speed, and a large one denser to save memory. Either
	 * way, the cells that stay free are enough for the samples in the queue.
	 */
	counts->max_len = count * sizeof(*cells) < HUGE_PAGE_BYTES ? count / 2 : count / 4 * 3;
	return true;
}

/* The cell that has @more's series and key and room for its count, or else a free cell. */
static inline struct op_count_cell *cell_for(struct op_count_table *counts,
					     const struct op_count_cell *more)
{
	for (size_t at = home_of(counts->cell_count, more->series, more->key);; at++) {
		struct op_count_cell *cell = &counts->cells[at & (counts->cell_count - 1)];

		if (cell->key == more->key && cell->series == more->series) {
			if (cell->count <= UINT32_MAX - more->count)
				return cell;
			counts->has_full_cells = true;
		}
		if (!cell->count)
			return cell;
	}
}

static inline void add_to(struct op_count_table *counts, struct op_count_cell *cell,
			  const struct op_count_cell *more)
{
	counts->len += !cell->count;
	cell->key = more->key;
	cell->series = more->series;
	cell->count += more->count;
}

static inline void leave_queue(struct op_count_table *counts, struct op_count_cell *waiting)
{
	if (waiting->count)
		add_to(counts, cell_for(counts, waiting), waiting);
	waiting->count = 0;
}

static void drain(struct op_count_table *counts)
{
	for (size_t i = 0; i < OP_COUNTS_QUEUE; i++)
		leave_queue(counts, &counts->queue[i]);
}

struct op_count_cell *op_count_table_cells(struct op_count_table *counts)
{
	drain(counts);
	return counts->cells;
}

static __attribute__((noinline)) bool record_at_once(struct op_count_table *counts,
						     struct op_count_cell more, int64_t excess)
{
	if (counts->sealed ? !counts->cells : counts->len >= counts->max_len && !grow(counts))
		return false;
	if (excess && !counts->excess) {
		counts->excess = calloc(counts->cell_count, sizeof(*counts->excess));
		if (!counts->excess)
			return false;
	}
	if (counts->sealed)
		drain(counts);
	struct op_count_cell *cell = cell_for(counts, &more);

	if (counts->sealed && !cell->count)
		return false;
	add_to(counts, cell, &more);
	if (excess) {
		int64_t *sum = &counts->excess[cell - counts->cells];

		*sum = (int64_t)((uint64_t)*sum + (uint64_t)excess);
	}
	return true;
}

void op_count_table_record_all(struct op_count_table *counts, const struct op_count_cell *samples,
			       size_t count)
{
	const size_t queued = counts->queued;

	for (size_t i = 0; i < count; i++) {
		struct op_count_cell *place = &counts->queue[(queued + i) % OP_COUNTS_QUEUE];

		__builtin_prefetch(&counts->cells[home_of(counts->cell_count, samples[i].series,
							  samples[i].key)],
				   1);
		leave_queue(counts, place);
		*place = samples[i];
	}
	counts->queued = queued + count;
}

bool op_count_table_record(struct op_count_table *counts, uint32_t series, uint64_t key,
			   uint32_t count, int64_t excess)
{
	const struct op_count_cell more = { key, series, count };

	if (excess || !op_count_table_room(counts))
		return record_at_once(counts, more, excess);
	op_count_table_record_all(counts, &more, 1);
	return true;
}

struct op_count op_count_table_find(const struct op_count_table *counts, uint32_t series,
				    uint64_t key)
{
	struct op_count sum = { 0 };

	for (size_t next = home_of(counts->cell_count, series, key);; next++) {
		const size_t at = next & (counts->cell_count - 1);
		const struct op_count_cell *cell = &counts->cells[at];

		if (!cell->count)
			return sum;
		if (cell->key != key || cell->series != series)
			continue;
		sum.samples += cell->count;
		sum.excess += counts->excess ? (uint64_t)counts->excess[at] : 0;
		if (!counts->has_full_cells)
			return sum;
	}
}

void op_counted_keys_deinit(struct op_counted_keys *keys)
{
	free(keys->all);
	free(keys->by_series);
}

bool op_count_table_list_keys(struct op_count_table *counts, size_t series_count,
			      struct op_counted_keys *keys)
{
	drain(counts);
	uint64_t *next = keys->all = calloc(counts->len + 1, sizeof(*keys->all));
	struct op_key_list *lists = keys->by_series = calloc(series_count + 1, sizeof(*lists));

	if (!next || !lists)
		return false;
	for (size_t i = 0; i < counts->cell_count; i++)
		lists[counts->cells[i].series].len += counts->cells[i].count != 0;
	for (size_t series = 0; series < series_count; series++) {
		lists[series].items = next;
		next += lists[series].len;
		lists[series].len = 0;
	}
	for (size_t i = 0; i < counts->cell_count; i++) {
		struct op_key_list *list = &lists[counts->cells[i].series];

		if (counts->cells[i].count)
			list->items[list->len++] = counts->cells[i].key;
	}
	for (size_t series = 0; series < series_count; series++)
		lists[series].len = op_sort_unique_u64(lists[series].items, lists[series].len);
	return true;
}

size_t op_count_table_bytes(const struct op_count_table *counts)
{
	return counts->cell_count *
	       (sizeof(*counts->cells) + (counts->excess ? sizeof(*counts->excess) : 0));
}
