// SPDX-License-Identifier: GPL-2.0-or-later
/* A meter is the set of kernel counters for one measure, on one task or CPU. */
#pragma once

#include "libcount/measure.h"

struct op_reading {
	uint64_t count;
	/* The nanoseconds for which the event was enabled, and for which it had a counter. */
	uint64_t enabled, running;
};

struct op_meter_place {
	pid_t tid; /* -1: every task */
	int cpu; /* -1: every CPU */
	bool inherit, from_exec; /* for events only */
};

/** A zeroed meter is closed. */
struct op_meter {
	OP_ARRAY(int) fds; /* one for each probe point, kind of core or CPU */
	bool multiplexed; /* a hardware event, which may have to share a counter */
	bool first_is_clock; /* fds[0] only measures how long the task was on the CPU */
	struct op_reading last;
};

/**
 * Start counting. Probe points in a program that the task does not run are skipped, so reopen the
 * meter after an exec. Fails with ESRCH if the task has ended. Close @meter even after a failure.
 */
int op_meter_open(struct op_meter *meter, const struct op_measure *measure,
		  struct op_meter_place place, struct op_error *err);
void op_meter_close(struct op_meter *meter);

/** Add to @sum the count since the last call, scaled up if the event was multiplexed. */
int op_meter_collect(struct op_meter *meter, struct op_error *err, struct op_reading *sum);

/**
 * Try @measures on this process, to refuse what cannot work before anything runs. An event is
 * narrowed to user space, with a notice, if no more is permitted, unless it is for @whole_cpus.
 */
int op_meter_try(struct op_measure *measures, size_t count, bool whole_cpus,
		 const struct op_notices *notices, struct op_error *err);

/** Estimate the count that @reading would have reached if it had had a counter all the time. */
uint64_t op_reading_scaled(struct op_reading reading);
