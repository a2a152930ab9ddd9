// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/counts/count_table.h"

#include "libutil/array.h"
#include "libutil/cleanup.h"
#include "libutil/macros.h"

enum { LEAST_SLOTS = 4096 };

struct op_recent_cell {
	struct op_count_cell cell; /* its count is 0 when it is free */
	uint64_t excess;
};

/* A recent cell's place in the sorted order. */
struct ranked {
	uint64_t order; /* what is being sorted by: first the series, and then the key */
	uint32_t slot;
	uint32_t place; /* the index in `cells` before which it belongs */
};

void op_count_table_release(struct op_count_table *counts)
{
	free(counts->cells);
	free(counts->excess);
	free(counts->recent);
	*counts = (struct op_count_table){ .allowance = counts->allowance };
}

static bool has_same_place(const struct op_count_cell *a, const struct op_count_cell *b)
{
	return a->key == b->key && a->series == b->series;
}

static bool can_add(const struct op_count_cell *cell, const struct op_count_cell *more)
{
	return has_same_place(cell, more) && cell->count <= UINT32_MAX - more->count;
}

/* ---- The recent cells ---- */

static size_t home_of(const struct op_count_table *counts, const struct op_count_cell *cell)
{
	const uint64_t spread =
		(cell->key + cell->series * UINT64_C(0xd6e8feb86659fd93)) * OP_GOLDEN_RATIO;

	return (size_t)((spread >> 32) * counts->slot_count >> 32);
}

/* The recent cell that @more can be added to, or else a free one. */
static inline struct op_recent_cell *recent_cell_for(const struct op_count_table *counts,
						     const struct op_count_cell *more)
{
	for (size_t at = home_of(counts, more);; at++) {
		struct op_recent_cell *recent = &counts->recent[at & (counts->slot_count - 1)];

		if (can_add(&recent->cell, more) | !recent->cell.count)
			return recent;
	}
}

static inline void add_to_recent(struct op_count_table *counts, struct op_count_cell *cell,
				 const struct op_count_cell *more)
{
	counts->recent_len += !cell->count;
	cell->key = more->key;
	cell->series = more->series;
	cell->count += more->count;
}

static void prefetch_home(const struct op_count_table *counts, const struct op_count_cell *sample)
{
	__builtin_prefetch(&counts->recent[home_of(counts, sample)], 1);
}

static void add_all(struct op_count_table *counts, const struct op_count_cell *samples,
		    size_t count)
{
	for (size_t i = 0; i < count; i++)
		add_to_recent(counts, &recent_cell_for(counts, &samples[i])->cell, &samples[i]);
}

static void drain_queue(struct op_count_table *counts)
{
	add_all(counts, counts->queue, counts->queued);
	counts->queued = 0;
}

static void enqueue(struct op_count_table *counts, const struct op_count_cell *sample)
{
	if (counts->queued == OP_COUNTS_QUEUE)
		drain_queue(counts);
	prefetch_home(counts, sample);
	counts->queue[counts->queued++] = *sample;
}

void op_count_table_record_all(struct op_count_table *counts, const struct op_count_cell *samples,
			       size_t count)
{
	for (size_t i = 0; i < count; i++)
		prefetch_home(counts, &samples[i]);
	add_all(counts, samples, count);
}

/* ---- Merging ---- */

static bool comes_before(const struct op_count_cell *cell, uint32_t series, uint64_t key)
{
	return (cell->series < series) | ((cell->series == series) & (cell->key < key));
}

/* The answer is usually near @from, so the search widens from there. */
static size_t seek_from(const struct op_count_table *counts, size_t from, uint32_t series,
			uint64_t key)
{
	size_t span = 4;

	for (; from + span < counts->len && comes_before(&counts->cells[from + span], series, key);
	     span *= 2)
		from += span;
	return from + OP_SEARCH(i, OP_MIN(span, counts->len - from),
				comes_before(&counts->cells[from + i], series, key));
}

size_t op_count_table_seek(const struct op_count_table *counts, uint32_t series, uint64_t key)
{
	return OP_SEARCH(i, counts->len, comes_before(&counts->cells[i], series, key));
}

/* Add @more to the sorted cell at @place, if that has its series and key, and room. */
static bool add_to_sorted(struct op_count_table *counts, size_t place,
			  const struct op_recent_cell *more)
{
	if (place == counts->len || !can_add(&counts->cells[place], &more->cell))
		return false;
	counts->cells[place].count += more->cell.count;
	if (more->excess)
		counts->excess[place] += more->excess;
	return true;
}

/* @ranks has room for one more than the recent cells, which saves a branch for each slot. */
static void rank_recent(const struct op_count_table *counts, struct ranked *ranks)
{
	size_t len = 0;

	for (uint32_t slot = 0; slot < counts->slot_count; slot++) {
		ranks[len] = (struct ranked){ counts->recent[slot].cell.series, .slot = slot };
		len += counts->recent[slot].cell.count != 0;
	}
	op_sort_by_u64(ranks, len, sizeof(*ranks));
	for (size_t start = 0, end = 0; start < len; start = end) {
		for (const uint64_t series = ranks[start].order;
		     end < len && ranks[end].order == series; end++)
			ranks[end].order = counts->recent[ranks[end].slot].cell.key;
		op_sort_by_u64(ranks + start, end - start, sizeof(*ranks));
	}
}

/* Working from the end, each run of older cells moves only once. */
static void insert_new(struct op_count_table *counts, const struct ranked *ranks, size_t count)
{
	size_t end = counts->len;

	counts->len += count;
	for (; count; count--) {
		const struct op_recent_cell *recent = &counts->recent[ranks[count - 1].slot];
		const size_t place = ranks[count - 1].place, moved = end - place;

		memmove(counts->cells + place + count, counts->cells + place,
			moved * sizeof(*counts->cells));
		counts->cells[place + count - 1] = recent->cell;
		if (counts->excess) {
			memmove(counts->excess + place + count, counts->excess + place,
				moved * sizeof(*counts->excess));
			counts->excess[place + count - 1] = recent->excess;
		}
		end = place;
	}
}

bool op_count_table_settle(struct op_count_table *counts)
{
	drain_queue(counts);
	if (!counts->recent_len)
		return true;
	OP_AUTO_FREE struct ranked *ranks = malloc((counts->recent_len + 1) * sizeof(*ranks));
	size_t new_count = 0;

	if (!ranks)
		return false;
	rank_recent(counts, ranks);
	for (size_t i = 0, place = 0; i < counts->recent_len; i++) {
		const struct op_recent_cell *recent = &counts->recent[ranks[i].slot];

		place = seek_from(counts, place, recent->cell.series, recent->cell.key);
		ranks[i].place = (uint32_t)place;
		if (!add_to_sorted(counts, place, recent))
			ranks[new_count++] = ranks[i];
	}
	insert_new(counts, ranks, new_count);
	memset(counts->recent, 0, counts->slot_count * sizeof(*counts->recent));
	counts->recent_len = 0;
	return true;
}

/* ---- Growing ---- */

static size_t cell_bytes(const struct op_count_table *counts)
{
	return sizeof(*counts->cells) + (counts->excess ? sizeof(*counts->excess) : 0);
}

static bool resize_sorted(struct op_count_table *counts, size_t capacity)
{
	struct op_count_cell *cells = realloc(counts->cells, capacity * sizeof(*cells));

	if (!cells)
		return false;
	counts->cells = cells;
	if (counts->excess) {
		uint64_t *excess = realloc(counts->excess, capacity * sizeof(*excess));

		if (!excess)
			return false;
		counts->excess = excess;
	}
	counts->capacity = capacity;
	return true;
}

/*
 * Empty the recent cells, and reserve what the next ones may need, so that a sample is never
 * refused after it has been counted. If that is not allowed, seal the table. False without memory.
 */
static __attribute__((noinline)) bool make_room(struct op_count_table *counts)
{
	size_t slot_count = LEAST_SLOTS;

	if (!op_count_table_settle(counts))
		return false;
	/* A merge moves the older cells, so the more there are, the longer it is put off. */
	while (slot_count * (slot_count / LEAST_SLOTS) < counts->len)
		slot_count *= 2;
	const size_t capacity = counts->len + slot_count / 2;
	const size_t bytes = (capacity - counts->capacity) * cell_bytes(counts) +
			     (slot_count - counts->slot_count) * sizeof(*counts->recent);

	/* A table that has no room at all would count nothing. */
	counts->sealed = !op_may_take(counts->allowance, OP_MEMORY_COUNTS, bytes) && counts->recent;
	if (counts->sealed)
		return true;
	if (capacity > INT32_MAX / sizeof(*counts->cells) || !resize_sorted(counts, capacity))
		return false;
	if (slot_count == counts->slot_count)
		return true;
	struct op_recent_cell *recent = calloc(slot_count, sizeof(*recent));

	if (!recent)
		return false;
	free(counts->recent);
	counts->recent = recent;
	counts->slot_count = slot_count;
	return true;
}

bool op_count_table_record(struct op_count_table *counts, uint32_t series, uint64_t key,
			   uint32_t count, int64_t excess)
{
	const struct op_recent_cell more = { { key, series, count }, (uint64_t)excess };

	if (counts->sealed ? !counts->recent : !op_count_table_room(counts) && !make_room(counts))
		return false;
	if (!excess && !counts->sealed) {
		enqueue(counts, &more.cell);
		return true;
	}
	drain_queue(counts);
	if (excess && !counts->excess) {
		counts->excess = calloc(counts->capacity, sizeof(*counts->excess));
		if (!counts->excess)
			return false;
	}
	struct op_recent_cell *recent = recent_cell_for(counts, &more.cell);

	if (counts->sealed && !recent->cell.count)
		return add_to_sorted(counts, op_count_table_seek(counts, series, key), &more);
	add_to_recent(counts, &recent->cell, &more.cell);
	recent->excess += more.excess;
	return true;
}

size_t op_count_table_bytes(const struct op_count_table *counts)
{
	return counts->capacity * cell_bytes(counts) + counts->slot_count * sizeof(*counts->recent);
}
