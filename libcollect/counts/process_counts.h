// SPDX-License-Identifier: GPL-2.0-or-later
/* A window's samples by process. They become its totals by process (libformat/process_totals.h). */
#pragma once

#include "libcollect/allowance.h"
#include "libformat/key_counts.h"
#include "libformat/sink.h"
#include "libmachine/event.h"
#include "libutil/buffer.h"
#include "libutil/dict.h"

/** What tells one total from another. A process that execs, or moves to a new cgroup, has two. */
struct op_counted_process {
	uint32_t event, pid;
	uint64_t started; /* milliseconds on the boot clock, or 0 */
	const char *name, *app, *cgroup; /* the cgroup is "" if it is not recorded */
};

/** A zeroed one is empty. */
struct op_process_counts {
	struct op_dict tallies; /* by an op_counted_process, with its strings written out */
	struct op_tally rest[OP_MAX_EVENTS];
	struct op_buffer key; /* scratch space */
};

/** Forget all that was counted, and free its memory. */
void op_process_counts_clear(struct op_process_counts *counts);

/**
 * Where to count the samples of @process: in its own tally or, if there is no room for one, in the
 * rest. The caller must count one there. The result is valid until the next clearing or pruning.
 */
struct op_tally *op_process_counts_find(struct op_process_counts *counts,
					const struct op_counted_process *process,
					struct op_allowance *allowance);

/** If there are many processes, make room by adding the lightest to the rest. True if it did. */
bool op_process_counts_prune(struct op_process_counts *counts);

/** Put the block of totals, with the heaviest processes, unless no process has a sample. */
int op_process_counts_emit(const struct op_process_counts *counts, const struct op_run *run,
			   struct op_range range, struct op_sink *sink, struct op_error *err);
