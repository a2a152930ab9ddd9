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
struct op_counts {
	struct op_count_cell *cells;
	/* Beside each cell, once any period has varied: its weight minus count x the series'
	 * period. */
	int64_t *excess;
	size_t cell_count, len;
	bool sealed; /* memory is short: only the keys that it has are counted */
	/* The table is larger than the caches, so a sample waits here while its cell is fetched. */
	struct op_count_cell queue[OP_COUNTS_QUEUE];
	size_t queued; /* ever */
};

void op_counts_release(struct op_counts *counts);

/** Count samples, whose weight is their series' period each, plus @excess. False without memory. */
bool op_counts_record(struct op_counts *counts, uint32_t series, uint64_t key, uint32_t count,
		      int64_t excess);

/** Empty the queue into the table, as one must before reading `cells` or `len`. */
void op_counts_drain(struct op_counts *counts);

/** The indices of the used cells, by series and then key; NULL without memory. Free it. */
uint32_t *op_counts_sorted(const struct op_counts *counts, size_t series_count);

size_t op_counts_bytes(const struct op_counts *counts);
