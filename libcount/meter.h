// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's counters for one measure, on one task or CPU. */
#pragma once

#include "libcount/measure.h"

struct op_reading {
	uint64_t count;
	/* Nanoseconds for which it should have counted, and for which it had a hardware counter. */
	uint64_t enabled, running;
};

struct op_meter_place {
	pid_t tid; /* -1: every task */
	int cpu; /* -1: every CPU */
	bool inherit, from_exec; /* for events only */
};

/** A zeroed one is closed. */
struct op_meter {
	OP_ARRAY(int) fds; /* one for each site, or each kind of core */
	bool takes_turns; /* it is in the PMU, which may have too few counters */
	bool first_is_clock; /* that one only tells how long the task was on the CPU */
	struct op_reading last;
};

/**
 * Start counting. A site is left out if the task does not run its program, so open it anew after
 * an exec. Fails with ESRCH if the task has ended. Close it whatever the result.
 */
int op_meter_open(struct op_meter *meter, const struct op_measure *measure,
		  struct op_meter_place place, struct op_error *err);
void op_meter_close(struct op_meter *meter);

/** Add to @sum what was counted since the last call, scaled up if it had to take turns. */
int op_meter_collect(struct op_meter *meter, struct op_error *err, struct op_reading *sum);

/**
 * Try @measures on this process, to refuse what cannot work before anything runs. An event is
 * narrowed to user space, with a notice, if no more is permitted.
 */
int op_meter_rehearse(struct op_measure *measures, size_t count, const struct op_notices *notices,
		      struct op_error *err);

/** The count that @reading would have reached with a counter all the time. */
uint64_t op_reading_scaled(struct op_reading reading);
