// SPDX-License-Identifier: GPL-2.0-or-later
/* The hash table that merges samples as they arrive, into a count for each series and key. */
#pragma once

#include <stdbool.h>

#include "libcollect/allowance.h"
#include "libutil/hash.h"

/** When `count` would overflow, a further cell is used, so one (series, key) can have several. */
struct op_count_cell {
	uint64_t key;
	uint32_t series;
	uint32_t count; /* 0 when free */
};

enum { OP_COUNTS_QUEUE = 32 };

/** A zeroed table is empty. */
struct op_count_table {
	struct op_count_cell *cells;
	/*
	 * For each cell, its total weight minus `count` times its series' period. It is NULL until
	 * some sample's weight differs from that period.
	 */
	int64_t *excess;
	size_t cell_count, len, max_len;
	size_t first_cell_count; /* the size to start with, from before the last release; or 0 */
	struct op_allowance *allowance; /* or NULL; a refusal seals the table */
	bool has_full_cells;
	bool sealed; /* memory is short, so only keys that are already in the table are counted */
	/* The table is larger than the caches, so a sample waits here while its cell is fetched. */
	struct op_count_cell queue[OP_COUNTS_QUEUE];
	size_t queued; /* how many samples have ever entered the queue */
};

/** Empty the table and free its memory. It can be used again. */
void op_count_table_release(struct op_count_table *counts);

/**
 * Add @count samples. Their total weight is @count times their series' period, plus @excess. False
 * when memory runs out, or if the table is sealed and lacks the key.
 */
bool op_count_table_record(struct op_count_table *counts, uint32_t series, uint64_t key,
			   uint32_t count, int64_t excess);

/** How many samples op_count_table_record_all() can take now, without the table having to grow. */
static inline size_t op_count_table_room(const struct op_count_table *counts)
{
	return counts->sealed || counts->len >= counts->max_len ? 0 : counts->max_len - counts->len;
}

void op_count_table_record_all(struct op_count_table *counts, const struct op_count_cell *samples,
			       size_t count);

/** Move the queued samples into their cells, and return the array of `cell_count` cells. */
struct op_count_cell *op_count_table_cells(struct op_count_table *counts);

struct op_count {
	uint64_t samples;
	uint64_t excess; /* modulo 2^64 */
};

/** All that was counted for a key that op_count_table_list_keys() has listed. */
struct op_count op_count_table_find(const struct op_count_table *counts, uint32_t series,
				    uint64_t key);

struct op_counted_keys {
	struct op_key_list {
		uint64_t *items; /* sorted and distinct */
		size_t len;
	} * by_series;
	uint64_t *all; /* the one allocation that holds every list's items */
};

/**
 * List the keys of each series. False when memory runs out. Either way, release *@keys with
 * op_counted_keys_deinit().
 */
bool op_count_table_list_keys(struct op_count_table *counts, size_t series_count,
			      struct op_counted_keys *keys);
void op_counted_keys_deinit(struct op_counted_keys *keys);

size_t op_count_table_bytes(const struct op_count_table *counts);
