// SPDX-License-Identifier: GPL-2.0-or-later
/* Cuts a run into windows, and commits what the collector has counted to a session. */
#pragma once

#include "libcollect/collector.h"
#include "libformat/store.h"

/** A moment, on both clocks that a window needs. */
struct op_instant {
	int64_t boot; /* nanoseconds on the boot clock */
	int64_t utc_offset;
};

struct op_instant op_instant_now(void);

/** Set the first three fields and zero the rest; then call op_flusher_begin_run(). */
struct op_flusher {
	struct op_collector *collector;
	struct op_run *run;
	struct op_store *store; /* not owned */

	uint64_t next_flush; /* its number in the run */
	int64_t window_start;
	/* Idling is held back, and written as a window of its own before the next busy one. */
	struct op_tally quiet;
	int64_t quiet_start;

	struct op_tally total; /* of all that has left the collector, in every run */
	uint64_t flushes;
};

/** Discard what is pending, and give the run a new @id. */
void op_flusher_begin_run(struct op_flusher *flusher, struct op_run_id id, struct op_instant now);

/**
 * End the window at @now. If the machine only idled, nothing is written unless @always. After a
 * failure nothing is lost: the window stays open, and a later flush writes it.
 */
int op_flusher_flush(struct op_flusher *flusher, struct op_instant now, bool always,
		     struct op_error *err);
