// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Merges samples as they arrive, into a count for each series and key. A small table, which fits in
 * the CPU's caches, adds up the recent ones. What a sample displaces there waits in a list, and a
 * full list is sorted and merged into one dense array.
 */
#pragma once

#include <stdbool.h>

#include "libcollect/allowance.h"
#include "libutil/hash.h"

/** When `count` would overflow, a further cell is used, so one (series, key) can have several. */
struct op_count_cell {
	uint64_t key;
	uint32_t series;
	uint32_t count;
};

/** A zeroed table is empty. */
struct op_count_table {
	/* These are sorted by series and then by key, and have room for all the others too. */
	struct op_count_cell *cells;
	/*
	 * For each cell, its total weight minus `count` times its series' period, modulo 2^64. It
	 * is NULL until some sample's weight differs from that period.
	 */
	uint64_t *excess;
	size_t len, capacity;

	struct op_count_cell *recent; /* a free one has a count of 0 */
	size_t recent_count;
	bool has_recent; /* some of them are in use */

	/* The list has room for `waiting_limit` cells, and then for all the recent ones. */
	struct op_waiting_cell *waiting;
	size_t waiting_len, waiting_limit, waiting_capacity;

	struct op_allowance *allowance; /* or NULL; a refusal seals the table */
	bool sealed; /* memory is short, so only keys that are already in the table are counted */
};

/** Empty the table and free its memory. It can be used again. */
void op_count_table_release(struct op_count_table *counts);

/**
 * Add @count samples, at least one. Their total weight is @count times their series' period, plus
 * @excess. False when memory runs out, or if the table is sealed and lacks the key.
 */
bool op_count_table_record(struct op_count_table *counts, uint32_t series, uint64_t key,
			   uint32_t count, int64_t excess);

/** How many samples op_count_table_record_all() can take now. */
static inline size_t op_count_table_room(const struct op_count_table *counts)
{
	return counts->sealed ? 0 : counts->waiting_limit - counts->waiting_len;
}

/** Add @count cells that have no excess weight. The table must have room for them. */
void op_count_table_record_all(struct op_count_table *counts, const struct op_count_cell *samples,
			       size_t count);

/** Move all the other counts into `cells`. False when memory runs out. */
bool op_count_table_settle(struct op_count_table *counts);

/** The index of the first of `cells` that does not come before @series and @key. */
size_t op_count_table_seek(const struct op_count_table *counts, uint32_t series, uint64_t key);

/** The number of `cells` from index @first on that have the same series. */
static inline size_t op_count_table_series_len(const struct op_count_table *counts, size_t first)
{
	return op_count_table_seek(counts, counts->cells[first].series + 1, 0) - first;
}

size_t op_count_table_bytes(const struct op_count_table *counts);
