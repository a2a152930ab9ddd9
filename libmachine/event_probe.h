// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds whether and how an event works, by opening it on the calling thread. event_probe.c also
 * defines op_event_check(), which event.h declares.
 */
#pragma once

#include "libmachine/event.h"

/** The values of --precise. Each level is one more than perf_event's precise_ip. */
enum op_precision { OP_PRECISE_AUTO, OP_PRECISE_0, OP_PRECISE_1, OP_PRECISE_2, OP_PRECISE_3 };

/** What an event is wanted for. Zeroed, that is plain sampling. */
struct op_event_use {
	bool counting, stacks, data_addresses;
	enum op_precision precision;
};

/**
 * Make @event ready to be opened: look up a tracepoint's number, or choose a hardware event's
 * `precise` and `without_guests`. A lack of the privilege to open events is not reported, since
 * only the caller knows on what they will be opened, and so which privilege to ask for.
 */
int op_event_prepare(struct op_event_spec *event, struct op_event_use use, struct op_error *err);

/**
 * True if @event opens, or if there is a PMU and only permission is lacking, so that root or the
 * driver might succeed.
 */
bool op_event_may_work(const struct op_event_spec *event);

/**
 * True if the hardware @event opens on every kind of core, and delivers a sample within 20 ms of
 * spinning. Some hypervisors offer counters that never interrupt.
 */
bool op_event_delivers_samples(const struct op_event_spec *event, bool stacks);
