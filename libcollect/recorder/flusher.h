// SPDX-License-Identifier: GPL-2.0-or-later
/* Cuts a run into windows, and commits what the collector has counted to an output. */
#pragma once

#include "libcollect/core/collector.h"
#include "libcollect/recorder/output.h"

/** A moment, on both clocks that a window needs. */
struct op_instant {
	int64_t boot; /* nanoseconds on the boot clock */
	int64_t utc_offset;
};

struct op_instant op_instant_now(void);

/** A window in which the machine only idled. */
struct op_quiet_window {
	struct op_instant start;
	int64_t end;
	struct op_fates fates;
};

/** Set the first three fields and zero the rest; then call op_flusher_begin_run(). */
struct op_flusher {
	struct op_collector *collector;
	struct op_run *run;
	struct op_window_output *output;

	uint64_t next_flush; /* the number that the next window gets in the run */
	struct op_instant window_start;
	int64_t window_limit; /* the end of the open window's hour, on the boot clock */
	bool failed; /* the open window could not be written */
	/* Idle windows wait here, to spare the disk, and are written before the next busy one. */
	OP_ARRAY(struct op_quiet_window) quiet;

	struct op_fates total; /* of the samples already flushed or discarded, in every run */
	uint64_t flushes;
};

void op_flusher_deinit(struct op_flusher *flusher);

/** Discard what is pending, and give the run a new @id. */
void op_flusher_begin_run(struct op_flusher *flusher, struct op_run_id id, struct op_instant now);

/**
 * Restart the open window at @now, so that a pause belongs to no window. It does nothing if the
 * window already holds more than idling.
 */
void op_flusher_skip_to(struct op_flusher *flusher, struct op_instant now);

/** Nanoseconds until the open window must end: at the hour, or at once if the clock was set. */
int64_t op_flusher_time_left(const struct op_flusher *flusher, struct op_instant now);

/**
 * End the window at @now. If the machine only idled, nothing is written unless @always. After a
 * failure nothing is lost: the window stays open, and a later flush writes it.
 */
int op_flusher_flush(struct op_flusher *flusher, struct op_instant now, bool always,
		     struct op_error *err);
