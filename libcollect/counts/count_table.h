// SPDX-License-Identifier: GPL-2.0-or-later
/* Samples merged as they arrive: a count for each (series, key). */
#pragma once

#include <stdbool.h>

#include "libutil/hash.h"

/** A cell that is full is left behind, so one (series, key) can have several. */
struct op_count_cell {
	uint64_t key;
	uint32_t series;
	uint32_t count; /* 0 when free */
};

enum { OP_COUNTS_QUEUE = 32 };

/** Zeroed, it is empty. */
struct op_count_table {
	struct op_count_cell *cells;
	/* Beside each cell, once any period has varied: its weight minus count x the series'
	 * period. */
	int64_t *excess;
	size_t cell_count, len, max_len;
	size_t first_cell_count; /* from the size that it last had; or 0 */
	bool has_full_cells;
	bool sealed; /* memory is short: only the keys that it has are counted */
	/* The table is larger than the caches, so a sample waits here while its cell is fetched. */
	struct op_count_cell queue[OP_COUNTS_QUEUE];
	size_t queued; /* ever */
};

/** It is then empty, and holds no memory. */
void op_count_table_release(struct op_count_table *counts);

/** Count samples, whose weight is their series' period each, plus @excess. False without memory. */
bool op_count_table_record(struct op_count_table *counts, uint32_t series, uint64_t key,
			   uint32_t count, int64_t excess);

/** How many op_count_table_record_all() can take now. */
static inline size_t op_count_table_room(const struct op_count_table *counts)
{
	return counts->sealed || counts->len >= counts->max_len ? 0 : counts->max_len - counts->len;
}

void op_count_table_record_all(struct op_count_table *counts, const struct op_count_cell *samples,
			       size_t count);

/** The `cell_count` cells, with every sample so far in them. */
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
	uint64_t *all; /* where the items are */
};

/** False without memory. Either way, release *@keys with op_counted_keys_deinit(). */
bool op_count_table_list_keys(struct op_count_table *counts, size_t series_count,
			      struct op_counted_keys *keys);
void op_counted_keys_deinit(struct op_counted_keys *keys);

size_t op_count_table_bytes(const struct op_count_table *counts);
