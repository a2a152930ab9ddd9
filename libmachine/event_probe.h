// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tests whether an event works, by opening it on the calling thread. event_probe.c also defines
 * op_event_check(), which event.h declares.
 */
#pragma once

#include "libmachine/event.h"

/** Like op_event_check(), but the error speaks of counting instead of sampling. */
int op_event_check_for_counting(const struct op_event_spec *event, struct op_error *err);

/**
 * True if @event opens, or if there is a PMU and only permission is lacking, so that root or the
 * driver might succeed.
 */
bool op_event_may_work(const struct op_event_spec *event);

/**
 * Spin for up to 20 ms to see whether @event delivers a sample. Some hypervisors offer counters
 * that never interrupt.
 */
bool op_event_delivers_samples(const struct op_event_spec *event);
