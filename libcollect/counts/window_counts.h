// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What has been counted since the last flush: the half of the collector that every flush empties.
 * Samples with the same labels form a series, and a series has a count for each key or stack.
 */
#pragma once

#include "libcollect/counts/count_table.h"
#include "libcollect/counts/fates.h"
#include "libcollect/counts/process_counts.h"
#include "libcollect/counts/stack_tree.h"
#include "libcollect/labels/extra_labels.h"

enum op_series_stack {
	OP_SERIES_USUAL, /* whole stacks, or none */
	OP_SERIES_CUT_STACKS,
	OP_SERIES_LEAF_PAIRS, /* no stacks, but each address has a runtime's function beside it */
};

/** What tells one series from another. It has no padding, and is hashed whole. */
struct op_series_key {
	struct op_image_path *image_path; /* NULL for stacks, which belong to the application */
	struct op_image_path *app;
	uint32_t extra; /* the number of a set in `extra_labels` */
	uint32_t pid, tid; /* these and `cpu` are 0 unless they are recorded */
	uint16_t cpu;
	uint8_t event;
	uint8_t stack; /* an op_series_stack */
};

/** Where a sample belongs. Without a stack it has one frame, whose image is in `key` too. */
struct op_hit {
	struct op_series_key key;
	const struct op_live_frame *frames; /* innermost first */
	size_t depth;
	/* These two are as in op_counted_process. A pid of 0 gets no total of its own. */
	uint32_t pid;
	uint64_t started;
};

struct op_live_series {
	uint64_t period; /* the weight of its first sample */
};

enum { OP_RECENT_TOTALS = 32 };

/** A process's total, with the fields of the hit that it was found for. */
struct op_recent_total {
	struct op_tally *total; /* NULL in a free entry */
	const struct op_image_path *app;
	uint64_t started;
	uint32_t pid, extra;
	uint8_t event;
};

struct op_window_counts {
	bool by_cpu, by_thread; /* which of the key's optional fields become labels */
	struct op_dict series; /* op_series_key to op_live_series */
	struct op_live_series *last_series; /* where the latest op_window_counts_add() went */
	struct op_tally *last_total; /* the same among `processes` */
	struct op_recent_total recent_totals[OP_RECENT_TOTALS];
	struct op_process_counts processes;
	struct op_extra_labels extra_labels;
	struct op_count_table table;
	struct op_stack_tree stacks;
	struct op_fates fates;
};

void op_window_counts_init(struct op_window_counts *counts, bool by_cpu, bool by_thread);
/** Forget all that was counted, and free its memory. */
void op_window_counts_clear(struct op_window_counts *counts);

/**
 * Count @count samples of @weight each, and mark their image paths as counted. The caller adds the
 * result to `fates`.
 */
enum op_fate op_window_counts_add(struct op_window_counts *counts, const struct op_hit *hit,
				  uint32_t count, uint64_t weight);

/** Make room for more processes, if need be. True if that voids the pointers to their totals. */
bool op_window_counts_prune_processes(struct op_window_counts *counts);

/** The memory that op_window_counts_clear() would give back. */
size_t op_window_counts_bytes(const struct op_window_counts *counts);
/** An estimate of the memory that a flush of @counts needs while it lasts. */
size_t op_window_counts_flush_bytes(const struct op_window_counts *counts);

typedef OP_ARRAY(uint64_t) op_keys;

/**
 * @wanted leads from the `serial` of some images to an op_keys each. Append the keys that were hit
 * in those images, as leaves or as callers, in any order and with repeats. False without memory.
 */
bool op_window_counts_gather_keys(struct op_window_counts *counts, const struct op_intmap *wanted);

static inline const struct op_series_key *op_series_key_of(const struct op_live_series *series)
{
	return (const void *)op_dict_entry_of(series)->key;
}
