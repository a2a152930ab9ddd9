// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Checks what time by data rests on: that a timer's sample lands on the instruction directly after
 * the one that stalled. No processor's manual promises it, and emulators do otherwise.
 */
#pragma once

#include "libmachine/event.h"

enum { OP_SKID_SAMPLES = 400 };

/** Samples of a loop that spends nearly all its time in one load. */
struct op_skid {
	unsigned int in_loop;
	unsigned int after_load; /* those of them at the very next instruction */
};

/**
 * Sample that loop with @timer, in this thread, until there are OP_SKID_SAMPLES or it is clear that
 * they will not come. Only the thread's CPU time is counted, so other load changes nothing.
 */
int op_skid_measure(const struct op_event_spec *timer, struct op_error *err, struct op_skid *ret);

/** Fails unless @skid shows that the rule holds for the timer called @name. */
int op_skid_check(struct op_skid skid, const char *name, struct op_error *err);
