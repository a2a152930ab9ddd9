// SPDX-License-Identifier: GPL-2.0-or-later
#include "libmachine/event.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <strings.h>

#include "libmachine/event_probe.h"
#include "libmachine/event_table.h"
#include "libmachine/machine.h"
#include "libmachine/pmu.h"
#include "libutil/text.h"

#define SPEC_SYNTAX "NAME[:COUNT[:MASK[:KERNEL[:USER]]]]"

#define OFF_CPU "OFF_CPU"

enum { STACK_COUNT_FACTOR = 15, USUAL_MODEL_EVENT_COUNT = 100003 };

struct known_event {
	const char *name, *description;
	uint32_t type;
	uint64_t config;
	uint64_t min_count;
	uint64_t default_count; /* the default COUNT; 0 derives it from the sampling frequency */
};

/* The default counts are prime, so that sampling does not fall into step with a loop. */
static const struct known_event known_events[] = {
	{ "TIMER", "CPU time, from a timer", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 10000,
	  0 },
	{ OFF_CPU, "Time that threads wait, blocked or runnable", PERF_TYPE_SOFTWARE,
	  PERF_COUNT_SW_CONTEXT_SWITCHES, 10000, 0 },
	{ "PAGE_FAULTS", "Page faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1, 11 },
	{ "CONTEXT_SWITCHES", "Context switches", PERF_TYPE_SOFTWARE,
	  PERF_COUNT_SW_CONTEXT_SWITCHES, 1, 1 },
	{ "CYCLES", "CPU cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 6000, 0 },
	{ "CPU_CLK_UNHALTED", "CPU cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 6000, 0 },
	{ "INSTRUCTIONS", "Instructions retired", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS,
	  6000, 0 },
	{ "CACHE_MISSES", "Misses in the last-level cache", PERF_TYPE_HARDWARE,
	  PERF_COUNT_HW_CACHE_MISSES, 500, 10007 },
	{ "BRANCH_MISSES", "Mispredicted branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES,
	  500, 10007 },
};

static const struct known_event *find_known(const char *name)
{
	for (size_t i = 0; i < OP_COUNT_OF(known_events); i++) {
		if (!strcasecmp(known_events[i].name, name))
			return &known_events[i];
	}
	return NULL;
}

static struct op_event_spec spec_of(const struct known_event *known)
{
	struct op_event_spec event = {
		.type = known->type,
		.config = known->config,
		.off_cpu = !strcmp(known->name, OFF_CPU),
		.kernel = true,
		.user = true,
	};

	snprintf(event.name, sizeof(event.name), "%s", known->name);
	snprintf(event.description, sizeof(event.description), "%s", known->description);
	if (known->type == PERF_TYPE_HARDWARE) {
		struct op_pmus pmus;

		op_pmus_find(OP_PMU_DIRECTORY, &pmus);
		op_pmus_add_generic(&pmus, &event);
	}
	return event;
}

const struct op_event_variant *op_event_variant_on(const struct op_event_spec *event, uint32_t cpu)
{
	static const uint64_t none[OP_CPU_WORDS];

	for (size_t i = 0; i < event->variant_count; i++) {
		const uint64_t *cpus = event->variants[i].cpus;

		if (event->variants[i].offline)
			continue;
		if (!memcmp(cpus, none, sizeof(none)) ||
		    (cpu / 64 < OP_CPU_WORDS && cpus[cpu / 64] >> cpu % 64 & 1))
			return &event->variants[i];
	}
	return NULL;
}

bool op_event_is_timer(const struct op_event_spec *event)
{
	return event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_CPU_CLOCK;
}

bool op_event_measures_time(const struct op_event_spec *event)
{
	return op_event_is_timer(event) || event->off_cpu;
}

bool op_event_is_hardware(const struct op_event_spec *event)
{
	return event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_RAW;
}

uint64_t op_event_min_count(const struct op_event_spec *event, bool stacks)
{
	const struct known_event *known = find_known(event->name);

	if (!op_event_is_hardware(event))
		return known ? known->min_count : 1;
	return (known ? known->min_count : OP_MIN_COUNTER_COUNT) *
	       (stacks ? STACK_COUNT_FACTOR : 1);
}

int op_event_check_count(const struct op_event_spec *event, bool stacks, struct op_error *err)
{
	const uint64_t min = op_event_min_count(event, stacks);

	if (!event->count || event->count >= min)
		return 0;
	return op_hint(err,
		       op_fail(err, EINVAL, "COUNT cannot be %" PRIu64 " for %s%s", event->count,
			       event->name, stacks ? " with call graphs" : ""),
		       "Give %" PRIu64 " or more, or leave it out.", min);
}

/*
 * Choose a default COUNT. libpfm4 does not say how often an event occurs, so the frequent events
 * are recognised by their names.
 */
static uint64_t default_count(const struct op_event_spec *event)
{
	static const char *const each_cycle[] = { "CYCLE", "CLK", "INST", "UOPS", "SLOTS" };
	const struct known_event *known = find_known(event->name);

	if (known)
		return known->default_count;
	for (size_t i = 0; i < OP_COUNT_OF(each_cycle); i++) {
		if (strstr(event->name, each_cycle[i]))
			return 0;
	}
	return USUAL_MODEL_EVENT_COUNT;
}

uint64_t op_event_spec_period(const struct op_event_spec *event, unsigned int frequency)
{
	const uint64_t fixed = event->count ?: default_count(event);

	if (fixed)
		return fixed;
	uint64_t each_second =
		op_event_measures_time(event) ? OP_NS_PER_SECOND : op_machine_cpu_hz();

	return OP_MAX((each_second ?: OP_NS_PER_SECOND) / frequency,
		      op_event_min_count(event, false));
}

/* An empty or absent field leaves *@value as it is. */
static int parse_field(const char *word, const char *text, const char *field, uint64_t min,
		       uint64_t max, struct op_error *err, uint64_t *value)
{
	uint64_t number;

	if (!word || !*word)
		return 0;
	if (op_parse_u64(word, 0, &number) && number >= min && number <= max) {
		*value = number;
		return 0;
	}
	op_error_set(err, 0, "%s cannot be \"%s\" in the event %s", field, word, text);
	if (min == max)
		return op_hint(err, -EINVAL, "This event takes only %" PRIu64 " there.", min);
	if (max == 1)
		return op_hint(err, -EINVAL, "Give 0 or 1. An event is " SPEC_SYNTAX ".");
	return op_hint(err, -EINVAL, "Give a whole number, %" PRIu64 " or more, or leave it out.",
		       min);
}

/* Find a generic event by perf's spelling of its name, such as page-faults for PAGE_FAULTS. */
static const struct known_event *find_by_perf_name(const char *name)
{
	char respelled[32];

	snprintf(respelled, sizeof(respelled), "%s", name);
	for (char *dash; (dash = strchr(respelled, '-'));)
		*dash = '_';
	return find_known(respelled);
}

static int find_in_table(const char *name, const char *mask, struct op_error *err,
			 struct op_event_spec *event)
{
	OP_AUTO(op_event_table_close_at) struct op_event_table *table = NULL;
	struct op_error why;

	if (op_event_table_open(&why, &table) < 0) {
		op_error_set(err, 0, "there is no event called \"%s\" (%s)", name, why.message);
	} else {
		int result = op_event_table_encode(table, name, mask, err, event);

		if (result != -ENOENT)
			return result;
		op_error_set(err, 0, "there is no event called \"%s\"", name);
	}
	if (find_by_perf_name(name))
		return op_hint(err, -ENOENT, "Write %s.", find_by_perf_name(name)->name);
	return op_hint(
		err, -ENOENT,
		"Run opcontrol --list-events for those that work here. TIMER works everywhere.");
}

/* Generic events take no mask, so a generic name with a mask means the CPU model's own event. */
static int find_event(const char *text, const char *name, const char *mask, struct op_error *err,
		      struct op_event_spec *event)
{
	const struct known_event *known = find_known(name);
	uint64_t number = 0;

	if (!known || (known->type == PERF_TYPE_HARDWARE && *mask &&
		       (!op_parse_u64(mask, 0, &number) || number))) {
		int result = find_in_table(name, mask, err, event);

		if (!known || result != -ENOENT)
			return result == -ENOENT ? -EINVAL : result;
	}
	*event = spec_of(known);
	return parse_field(mask, text, "MASK", 0, 0, err, &event->unit_mask);
}

int op_event_parse(const char *text, struct op_error *err, struct op_event_spec *ret)
{
	OP_AUTO_FREE char *copy = strdup(text);
	char *rest = copy;

	if (!copy)
		return op_fail_memory(err);
	char *dotted = strsep(&rest, ":");
	const char *name = strsep(&dotted, ".");
	const char *count = strsep(&rest, ":");
	const char *mask = strsep(&rest, ":") ?: "";
	struct op_event_spec event;
	uint64_t kernel = 1;
	uint64_t user = 1;

	if (dotted && *mask && strcmp(mask, "0") != 0)
		return op_hint(err, op_fail(err, EINVAL, "the event %s has two masks", text),
			       "Give them after the name or as MASK, joined by +.");
	OP_TRY(find_event(text, name, dotted ?: mask, err, &event));
	OP_TRY(parse_field(count, text, "COUNT", op_event_min_count(&event, false), INT64_MAX, err,
			   &event.count));
	OP_TRY(parse_field(strsep(&rest, ":"), text, "KERNEL", 0, 1, err, &kernel));
	OP_TRY(parse_field(strsep(&rest, ":"), text, "USER", 0, 1, err, &user));
	if (rest)
		return op_hint(err, op_fail(err, EINVAL, "the event %s has too many fields", text),
			       "An event is " SPEC_SYNTAX ".");
	if (!kernel && !user)
		return op_hint(err, op_fail(err, EINVAL, "the event %s would sample nothing", text),
			       "Set KERNEL or USER to 1.");
	event.kernel = kernel;
	event.user = user;
	*ret = event;
	return 0;
}

struct op_event_spec op_event_default(void)
{
	struct op_event_spec cycles = spec_of(find_known("CYCLES"));

	return op_event_delivers_samples(&cycles) ? cycles : spec_of(find_known("TIMER"));
}

static bool is_listed(const struct known_event *known, enum op_event_choice which)
{
	if (known->type == PERF_TYPE_SOFTWARE || which != OP_EVENTS_THAT_WORK)
		return known->type == PERF_TYPE_SOFTWARE || which == OP_EVENTS_ALL;
	const struct op_event_spec event = spec_of(known);

	return op_event_may_work(&event);
}

/*
 * A CPU model's own events are not probed: the kernel accepts any code, so a probe would tell
 * nothing.
 */
int op_event_list(enum op_event_choice which, op_event_visitor *visit, void *context,
		  struct op_error *err)
{
	OP_AUTO(op_event_table_close_at) struct op_event_table *table = NULL;

	for (size_t i = 0; i < OP_COUNT_OF(known_events); i++) {
		const struct known_event *known = &known_events[i];
		const struct op_event_entry entry = { .name = known->name,
						      .description = known->description,
						      .code = known->config,
						      .min_count = known->min_count };

		if (is_listed(known, which))
			visit(&entry, context);
	}
	if (!is_listed(find_known("CYCLES"), which) || op_event_table_open(NULL, &table) < 0)
		return 0;
	return op_event_table_list(table, visit, context, err);
}
