// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/counts/count_table.h"

#include "libutil/array.h"
#include "libutil/cleanup.h"
#include "libutil/macros.h"

enum { LEAST_WAITING = 1024, MOST_RECENT = 4096 };

struct op_waiting_cell {
	struct op_count_cell cell;
	uint64_t excess;
};

/* A waiting cell's place in the sorted order. */
struct ranked {
	uint64_t order; /* what is being sorted by: first the series, and then the key */
	uint32_t slot; /* its index in `waiting` */
	uint32_t place; /* the index in `cells` before which it belongs */
};

void op_count_table_release(struct op_count_table *counts)
{
	free(counts->cells);
	free(counts->excess);
	free(counts->recent);
	free(counts->waiting);
	*counts = (struct op_count_table){ .allowance = counts->allowance };
}

static bool can_add(const struct op_count_cell *cell, const struct op_count_cell *more)
{
	return (cell->key == more->key) & (cell->series == more->series) &
	       (cell->count <= UINT32_MAX - more->count);
}

static size_t home_of(const struct op_count_cell *cell, size_t recent_count)
{
	const uint64_t spread =
		(cell->key + cell->series * UINT64_C(0xd6e8feb86659fd93)) * OP_GOLDEN_RATIO;

	return (size_t)((spread >> 32) * recent_count >> 32);
}

/* Whether a sample finds its cell cannot be predicted, so the loop has no branch on that. */
void op_count_table_record_all(struct op_count_table *counts, const struct op_count_cell *samples,
			       size_t count)
{
	struct op_count_cell *const recent = counts->recent;
	struct op_waiting_cell *const waiting = counts->waiting;
	const size_t recent_count = counts->recent_count;
	size_t len = counts->waiting_len;

	for (size_t i = 0; i < count; i++) {
		struct op_count_cell sample = samples[i];
		struct op_count_cell *cell = &recent[home_of(&sample, recent_count)];
		const uint32_t kept = cell->count & -(uint32_t)can_add(cell, &sample);

		waiting[len] = (struct op_waiting_cell){ .cell = *cell };
		len += kept != cell->count;
		sample.count += kept;
		*cell = sample;
	}
	counts->waiting_len = len;
	counts->has_recent |= count != 0;
}

/* ---- Merging ---- */

static bool comes_before(const struct op_count_cell *cell, uint32_t series, uint64_t key)
{
	return (cell->series < series) | ((cell->series == series) & (cell->key < key));
}

/*
 * The first index from @from up to @end, within one series, whose key is not below @key. It is
 * usually near, so a few cells are compared at a time, which takes no branch for each.
 */
static size_t seek_key(const struct op_count_cell *cells, size_t from, size_t end, uint64_t key)
{
	enum { STRIDE = 8 };

	for (; end - from >= STRIDE; from += STRIDE) {
		size_t below = 0;

#pragma GCC unroll 8
		for (size_t i = 0; i < STRIDE; i++)
			below += cells[from + i].key < key;
		if (below < STRIDE)
			return from + below;
	}
	while (from < end && cells[from].key < key)
		from++;
	return from;
}

size_t op_count_table_seek(const struct op_count_table *counts, uint32_t series, uint64_t key)
{
	return OP_SEARCH(i, counts->len, comes_before(&counts->cells[i], series, key));
}

/* Add @more to the sorted cell at @place, if that has its series and key, and room. */
static bool add_to_sorted(struct op_count_table *counts, size_t place,
			  const struct op_waiting_cell *more)
{
	if (place == counts->len || !can_add(&counts->cells[place], &more->cell))
		return false;
	counts->cells[place].count += more->cell.count;
	if (more->excess)
		counts->excess[place] += more->excess;
	return true;
}

static void rank_waiting(const struct op_count_table *counts, struct ranked *ranks)
{
	const size_t len = counts->waiting_len;

	for (uint32_t slot = 0; slot < len; slot++)
		ranks[slot] = (struct ranked){ counts->waiting[slot].cell.series, .slot = slot };
	op_sort_by_u64(ranks, len, sizeof(*ranks));
	for (size_t start = 0, end = 0; start < len; start = end) {
		for (const uint64_t series = ranks[start].order;
		     end < len && ranks[end].order == series; end++)
			ranks[end].order = counts->waiting[ranks[end].slot].cell.key;
		op_sort_by_u64(ranks + start, end - start, sizeof(*ranks));
	}
}

/* Working from the end, each run of older cells moves only once. */
static void insert_new(struct op_count_table *counts, const struct ranked *ranks, size_t count)
{
	size_t end = counts->len;

	counts->len += count;
	for (; count; count--) {
		const struct op_waiting_cell *new = &counts->waiting[ranks[count - 1].slot];
		const size_t place = ranks[count - 1].place, moved = end - place;

		memmove(counts->cells + place + count, counts->cells + place,
			moved * sizeof(*counts->cells));
		counts->cells[place + count - 1] = new->cell;
		if (counts->excess) {
			memmove(counts->excess + place + count, counts->excess + place,
				moved * sizeof(*counts->excess));
			counts->excess[place + count - 1] = new->excess;
		}
		end = place;
	}
}

/* @ranks has room for all the waiting cells. */
static void merge_waiting(struct op_count_table *counts, struct ranked *ranks)
{
	struct op_waiting_cell *last_new = NULL;
	size_t new_count = 0;
	uint32_t series = 0;

	rank_waiting(counts, ranks);
	for (size_t i = 0, place = 0, end = 0; i < counts->waiting_len; i++) {
		struct op_waiting_cell *more = &counts->waiting[ranks[i].slot];

		if (!i || more->cell.series != series) {
			series = more->cell.series;
			place = op_count_table_seek(counts, series, 0);
			end = op_count_table_seek(counts, series + 1, 0);
		}
		place = seek_key(counts->cells, place, end, ranks[i].order);
		if (add_to_sorted(counts, place, more))
			continue;
		if (last_new && can_add(&last_new->cell, &more->cell)) {
			last_new->cell.count += more->cell.count;
			last_new->excess += more->excess;
			continue;
		}
		last_new = more;
		ranks[new_count++] = (struct ranked){ .slot = ranks[i].slot, (uint32_t)place };
	}
	insert_new(counts, ranks, new_count);
	counts->waiting_len = 0;
}

static void displace_recent(struct op_count_table *counts)
{
	for (size_t i = 0; i < counts->recent_count; i++) {
		struct op_count_cell *cell = &counts->recent[i];

		counts->waiting[counts->waiting_len] = (struct op_waiting_cell){ .cell = *cell };
		counts->waiting_len += cell->count != 0;
		cell->count = 0;
	}
	counts->has_recent = false;
}

/* Afterwards no cell may wait until make_room() has reserved a place for it in `cells`. */
static bool merge(struct op_count_table *counts, bool with_recent)
{
	const size_t most = counts->waiting_len + (with_recent ? counts->recent_count : 0);
	OP_AUTO_FREE struct ranked *ranks = most ? malloc(most * sizeof(*ranks)) : NULL;

	if (!ranks)
		return !most;
	if (with_recent)
		displace_recent(counts);
	merge_waiting(counts, ranks);
	counts->waiting_limit = 0;
	return true;
}

bool op_count_table_settle(struct op_count_table *counts)
{
	return merge(counts, counts->has_recent);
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

static bool resize_waiting(struct op_count_table *counts, size_t capacity)
{
	struct op_waiting_cell *waiting = realloc(counts->waiting, capacity * sizeof(*waiting));

	if (!waiting)
		return false;
	counts->waiting = waiting;
	counts->waiting_capacity = capacity;
	return true;
}

static bool resize_recent(struct op_count_table *counts, size_t count)
{
	if (count == counts->recent_count)
		return true;
	OP_AUTO_FREE struct op_count_cell *recent = calloc(count, sizeof(*recent));

	if (!recent || !op_count_table_settle(counts))
		return false;
	free(counts->recent);
	counts->recent = OP_TAKE(recent);
	counts->recent_count = count;
	return true;
}

/*
 * Empty the list, and reserve what the next one may need, so that a sample is never refused after
 * it has been counted. If that is not allowed, seal the table. False without memory.
 */
static __attribute__((noinline)) bool make_room(struct op_count_table *counts)
{
	size_t limit = LEAST_WAITING;

	if (!merge(counts, false))
		return false;
	/* A merge moves the older cells, so the more there are, the longer it is put off. */
	while (limit * (limit / LEAST_WAITING) < counts->len)
		limit *= 2;
	const size_t recent_count = OP_MIN(limit, (size_t)MOST_RECENT), most = limit + recent_count;
	/* Recent cells that make way for a larger table are merged at once. */
	const size_t capacity =
		OP_MAX(counts->capacity,
		       counts->len + most +
			       (recent_count > counts->recent_count ? counts->recent_count : 0));
	const size_t bytes = (capacity - counts->capacity) * cell_bytes(counts) +
			     (most - counts->waiting_capacity) * sizeof(*counts->waiting) +
			     (recent_count - counts->recent_count) * sizeof(*counts->recent);

	/* A table that has no room at all would count nothing. */
	counts->sealed = !op_may_take(counts->allowance, OP_MEMORY_COUNTS, bytes) && counts->recent;
	if (counts->sealed)
		return true;
	if (capacity > INT32_MAX / sizeof(*counts->cells) || !resize_sorted(counts, capacity) ||
	    !resize_waiting(counts, most) || !resize_recent(counts, recent_count))
		return false;
	counts->waiting_limit = limit;
	return true;
}

bool op_count_table_record(struct op_count_table *counts, uint32_t series, uint64_t key,
			   uint32_t count, int64_t excess)
{
	const struct op_waiting_cell more = { { key, series, count }, (uint64_t)excess };

	if (counts->sealed ? !counts->recent : !op_count_table_room(counts) && !make_room(counts))
		return false;
	if (excess && !counts->excess) {
		counts->excess = calloc(counts->capacity, sizeof(*counts->excess));
		if (!counts->excess)
			return false;
	}
	if (counts->sealed)
		return op_count_table_settle(counts) &&
		       add_to_sorted(counts, op_count_table_seek(counts, series, key), &more);
	if (excess)
		counts->waiting[counts->waiting_len++] = more;
	else
		op_count_table_record_all(counts, &more.cell, 1);
	return true;
}

size_t op_count_table_bytes(const struct op_count_table *counts)
{
	return counts->capacity * cell_bytes(counts) +
	       counts->waiting_capacity * sizeof(*counts->waiting) +
	       counts->recent_count * sizeof(*counts->recent);
}
