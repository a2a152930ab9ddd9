// SPDX-License-Identifier: GPL-2.0-or-later
/* Sums of sample counts and weights: a single total, and a table with a total for each key. */
#pragma once

#include "libformat/records.h"
#include "libutil/array.h"

struct op_tally {
	uint64_t count, weight;
};

static inline void op_tally_add(struct op_tally *sum, struct op_tally more)
{
	sum->count = op_add_saturating(sum->count, more.count);
	sum->weight = op_add_saturating(sum->weight, more.weight);
}

static inline struct op_tally op_entry_tally(const struct op_entry *entry)
{
	return (struct op_tally){ entry->count, entry->weight };
}

struct op_tally op_entries_tally(const struct op_entry *entries, size_t len);

/** @part as a percentage of @whole, by weight, or by count if @whole has no weight. */
double op_tally_percent(struct op_tally part, struct op_tally whole);

/** Orders by weight, then by count. */
int op_tally_compare(struct op_tally a, struct op_tally b);

/**
 * A total for each key. Memory grows with the number of distinct keys. A zeroed struct is empty.
 */
struct op_key_counts {
	OP_ARRAY(struct op_entry) entries; /* sorted by key, each key once */
	OP_ARRAY(struct op_entry)
	pending; /* not in `entries` until op_key_counts_merge_pending() */
};

/* These three return false when memory runs out. */
bool op_key_counts_add(struct op_key_counts *counts, uint64_t key, struct op_tally tally);
bool op_key_counts_add_sorted(struct op_key_counts *counts, const struct op_entry *entries,
			      size_t len);
bool op_key_counts_merge_pending(struct op_key_counts *counts);

void op_key_counts_deinit(struct op_key_counts *counts);
