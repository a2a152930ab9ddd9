// SPDX-License-Identifier: GPL-2.0-or-later
/* Events as people name them, and as the kernel knows them. */
#pragma once

#include <stdbool.h>

#include "libutil/error.h"

enum { OP_MAX_EVENTS = 8, OP_EVENT_NAME_MAX = 128, OP_MAX_VARIANTS = 8, OP_CPU_WORDS = 16 };

/** An event as one kind of CPU knows it. */
struct op_event_variant {
	uint32_t type; /* as in struct perf_event_attr */
	uint64_t config[3];
	uint64_t cpus[OP_CPU_WORDS]; /* a bit for each CPU; none means all */
};

/** NAME[:COUNT[:MASK[:KERNEL[:USER]]]], understood. */
struct op_event_spec {
	char name[OP_EVENT_NAME_MAX]; /* in its usual letter case */
	const char *description;
	bool kernel, user;
	uint32_t type; /* as in struct perf_event_attr */
	uint64_t config;
	uint64_t count; /* 0: follow the frequency */
	uint64_t unit_mask;
	/* If there are any, they are opened in place of `type` and `config`. */
	struct op_event_variant variants[OP_MAX_VARIANTS];
	size_t variant_count;
};

/** The variant that @cpu is listed for, or NULL. */
const struct op_event_variant *op_event_variant_on(const struct op_event_spec *event, uint32_t cpu);

/** Check the syntax and the name. Whether this machine has the event is not checked. */
int op_event_parse(const char *text, struct op_error *err, struct op_event_spec *ret);

/** Does this machine have the event? The error says why not, and what to use instead. */
int op_event_check(const struct op_event_spec *event, struct op_error *err);

/** CYCLES where it really delivers samples, else TIMER. */
struct op_event_spec op_event_default(void);

/** The least COUNT that the event accepts. */
uint64_t op_event_least_count(const struct op_event_spec *event);

/** Events between samples: its COUNT, or else what suits @frequency. */
uint64_t op_event_spec_period(const struct op_event_spec *event, unsigned int frequency);

/** Is this the timer, whose COUNT and weights are nanoseconds? */
bool op_event_is_timer(const struct op_event_spec *event);

/** Call @visit for each event that works on this machine. */
void op_event_list(void (*visit)(const struct op_event_spec *event, void *context), void *context);
