// SPDX-License-Identifier: GPL-2.0-or-later
/* Trying an event out on the calling thread. op_event_check() is here too. */
#pragma once

#include "libmachine/event.h"

/** As op_event_check(), in ocount's words. */
int op_event_check_for_counting(const struct op_event_spec *event, struct op_error *err);

/** It opens; or there is a PMU, and we may not try, though root or the driver might. */
bool op_event_may_work(const struct op_event_spec *event);

/** Some hypervisors offer counters that never interrupt. It spins for up to 20 ms. */
bool op_event_delivers_samples(const struct op_event_spec *event);
