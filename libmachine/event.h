// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses events as users write them, and translates them for perf_event_open(). */
#pragma once

#include <stdbool.h>

#include "libutil/error.h"

enum { OP_MAX_EVENTS = 8, OP_EVENT_NAME_MAX = 128, OP_EVENT_DESCRIPTION_MAX = 256 };
enum { OP_MAX_VARIANTS = 8, OP_CPU_WORDS = 16, OP_MIN_COUNTER_COUNT = 500, OP_MAX_PRECISE = 3 };

/** An event's encoding for one kind of core. A hybrid CPU has several kinds. */
struct op_event_variant {
	uint32_t type; /* as in struct perf_event_attr */
	uint64_t config[3];
	uint64_t cpus[OP_CPU_WORDS]; /* a bit for each CPU; none means all */
	bool offline; /* all CPUs of this kind are offline, so `cpus` is empty */
	/* The encoding names no PMU, so it reaches the right one only if it is opened on a CPU. */
	bool needs_cpu;
};

/** The parsed form of NAME[:COUNT[:MASK[:KERNEL[:USER]]]]. A tracepoint's NAME has a colon too. */
struct op_event_spec {
	char name[OP_EVENT_NAME_MAX]; /* in its usual letter case */
	char description[OP_EVENT_DESCRIPTION_MAX];
	bool kernel, user;
	bool off_cpu; /* it follows context switches, and its COUNT is nanoseconds of waiting */
	uint32_t type; /* as in struct perf_event_attr */
	uint64_t config; /* a tracepoint has none until op_event_prepare() */
	uint64_t count; /* events between samples; 0 derives it from the frequency */
	uint64_t unit_mask;
	uint64_t rate; /* the recorder's copy of op_event_expected_rate() */
	/* op_event_prepare() chooses these two for a hardware event. */
	uint8_t precise;
	bool without_guests;
	/* If there are variants, they are opened in place of `type` and `config`. */
	struct op_event_variant variants[OP_MAX_VARIANTS];
	size_t variant_count;
};

/** Return the variant whose set of CPUs includes @cpu, or NULL. */
const struct op_event_variant *op_event_variant_on(const struct op_event_spec *event, uint32_t cpu);

bool op_event_variant_lists(const struct op_event_variant *variant, uint32_t cpu);

/** Check the syntax and the name. Whether this machine has the event is not checked. */
int op_event_parse(const char *text, struct op_error *err, struct op_event_spec *ret);

/** Like op_event_parse(), for NAME[:MASK[:KERNEL[:USER]]]. */
int op_event_parse_without_count(const char *text, struct op_error *err, struct op_event_spec *ret);

/** Does this machine have the event? The error says why not, and what to use instead. */
int op_event_check(const struct op_event_spec *event, struct op_error *err);

/** Return CYCLES if it really delivers samples here, with @stacks if so asked, and else TIMER. */
struct op_event_spec op_event_default(bool stacks);

/** The smallest COUNT that @event accepts. With @stacks, a hardware event's is 15 times larger. */
uint64_t op_event_min_count(const struct op_event_spec *event, bool stacks);
int op_event_check_count(const struct op_event_spec *event, bool stacks, struct op_error *err);

/** The number of events between samples: @event's COUNT, or else one that suits @frequency. */
uint64_t op_event_spec_period(const struct op_event_spec *event, unsigned int frequency);

/** About how many samples a second a busy CPU gives at @event's COUNT, or 0 if nobody can say. */
uint64_t op_event_expected_rate(const struct op_event_spec *event);

/** Does @event occupy one of the PMU's counters? */
bool op_event_is_hardware(const struct op_event_spec *event);

bool op_event_is_timer(const struct op_event_spec *event);
bool op_event_is_tracepoint(const struct op_event_spec *event);

/** Would @event show nothing if the kernel were left out? */
bool op_event_needs_kernel(const struct op_event_spec *event);

/** Are @event's COUNT and its samples' weights in nanoseconds? */
bool op_event_measures_time(const struct op_event_spec *event);

struct op_event_mask {
	const char *name, *description;
	uint64_t value;
	bool is_default;
};

/** One entry in a list of events. It is valid only during the call of the visitor. */
struct op_event_entry {
	const char *name, *description;
	uint64_t code, min_count;
	const struct op_event_mask *masks;
	size_t mask_count;
};

typedef void op_event_visitor(const struct op_event_entry *entry, void *context);

enum op_event_choice {
	OP_EVENTS_THAT_WORK, /* those that this machine can sample, given the privilege */
	OP_EVENTS_OF_SOFTWARE,
	OP_EVENTS_ALL, /* all that are defined for this model of CPU */
};

int op_event_list(enum op_event_choice which, op_event_visitor *visit, void *context,
		  struct op_error *err);
