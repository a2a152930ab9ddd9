// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * OFF_CPU: follows each thread from the switch that stops it to the one that resumes it. The time
 * between is sampled as a timer would, one sample for each period, so that counts and weights agree
 * and a profile of waiting reads like any other.
 *
 * While switches are being lost a thread may resume unseen, so its wait is counted no further. But
 * a blocked one must be woken first, and wake-ups have rings of their own: its wait goes on for as
 * long as those are complete and do not name it.
 */
#pragma once

#include "libcollect/counts/window_counts.h"
#include "libcollect/source.h"
#include "libutil/dict.h"
#include "libutil/intmap.h"

/** Set `window`, and zero the rest. */
struct op_waits {
	struct op_window_counts *window; /* where the waiting is counted */
	/* Switches are queued and sorted by time, since a thread can resume on another CPU. */
	OP_ARRAY(struct op_switch) switches;
	struct op_intmap by_thread;
	struct op_dict label_values; /* copies, since a wait outlives the window's own labels */
	uint64_t switches_lost_until, wakeups_lost_until;
	bool has_wakeups;
	uint64_t unsampled[2]; /* nanoseconds since the last sample: blocked, and runnable */
};

/** Call it before the images are destroyed. */
void op_waits_deinit(struct op_waits *waits);
void op_waits_forget_threads(struct op_waits *waits);

/**
 * Begin the wait of a thread that stops at @hit, which is copied. The samples of this wait are
 * stored if @fate is OP_FATE_STORED, and else counted under @fate. False when memory runs out.
 */
bool op_waits_stop(struct op_waits *waits, const struct op_sample *sample, const struct op_hit *hit,
		   enum op_fate fate);

/** A thread was preempted, woken or resumed, or has exited. */
bool op_waits_note(struct op_waits *waits, enum op_sample_kind kind, uint32_t tid, uint64_t time);
void op_waits_note_loss(struct op_waits *waits, const struct op_sample *loss);

/** Count the waits that have ended, once all switches up to some moment have been noted. */
void op_waits_count_ended(struct op_waits *waits);

/** Count the waiting so far of the threads that still wait at @time. */
void op_waits_count_open(struct op_waits *waits, uint64_t time);

/** Free the label values that no open wait uses. The window must have just been cleared. */
void op_waits_trim(struct op_waits *waits);

/** Visit where the waits under way began. *@position starts at 0. NULL after the last. */
const struct op_hit *op_waits_next_hit(const struct op_waits *waits, size_t *position);
