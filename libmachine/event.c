// SPDX-License-Identifier: GPL-2.0-or-later
#include "libmachine/event.h"

#include <ctype.h>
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

/* No tracepoint has a * in its name, but whoever types one should hear of tracepoints. */
#define TRACEPOINT_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-:*"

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
	{ "MAJOR_FAULTS", "Page faults that had to wait for I/O", PERF_TYPE_SOFTWARE,
	  PERF_COUNT_SW_PAGE_FAULTS_MAJ, 1, 1 },
	{ "MIGRATIONS", "Moves of a thread to another CPU", PERF_TYPE_SOFTWARE,
	  PERF_COUNT_SW_CPU_MIGRATIONS, 1, 1 },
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

bool op_event_variant_lists(const struct op_event_variant *variant, uint32_t cpu)
{
	return cpu / 64 < OP_CPU_WORDS && variant->cpus[cpu / 64] >> cpu % 64 & 1;
}

const struct op_event_variant *op_event_variant_on(const struct op_event_spec *event, uint32_t cpu)
{
	static const uint64_t none[OP_CPU_WORDS];

	for (size_t i = 0; i < event->variant_count; i++) {
		const uint64_t *cpus = event->variants[i].cpus;

		if (event->variants[i].offline)
			continue;
		if (!memcmp(cpus, none, sizeof(none)) ||
		    op_event_variant_lists(&event->variants[i], cpu))
			return &event->variants[i];
	}
	return NULL;
}

bool op_event_is_timer(const struct op_event_spec *event)
{
	return event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_CPU_CLOCK;
}

bool op_event_is_tracepoint(const struct op_event_spec *event)
{
	return event->type == PERF_TYPE_TRACEPOINT;
}

static bool is_software(const struct op_event_spec *event, uint64_t config)
{
	return event->type == PERF_TYPE_SOFTWARE && event->config == config;
}

bool op_event_needs_kernel(const struct op_event_spec *event)
{
	return !event->user || op_event_is_tracepoint(event) ||
	       is_software(event, PERF_COUNT_SW_CPU_MIGRATIONS) ||
	       (is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) && !event->off_cpu);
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
	if (op_event_is_tracepoint(event))
		return 1;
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

uint64_t op_event_expected_rate(const struct op_event_spec *event)
{
	enum { MOST_IN_A_CYCLE = 4 };

	if (op_event_is_timer(event))
		return OP_MAX(OP_NS_PER_SECOND / event->count, UINT64_C(1));
	if (!op_event_is_hardware(event) || default_count(event))
		return 0;
	const bool is_cycles = strstr(event->name, "CYCLE") || strstr(event->name, "CLK");
	const uint64_t hz = op_machine_cpu_hz() ?: OP_NS_PER_SECOND;

	return OP_MAX(hz * (is_cycles ? 1 : MOST_IN_A_CYCLE) / event->count, UINT64_C(1));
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

/* A raw code is r and a number in hex. One of over two digits needs a 0 to 9, so "read" is none. */
static bool find_raw(const char *name, struct op_event_spec *event)
{
	struct op_pmus pmus;
	uint64_t code;

	if (name[0] != 'r' || strlen(name) >= sizeof(event->name) ||
	    (strlen(name) > 3 && !strpbrk(name, "0123456789")) ||
	    !op_parse_u64(name + 1, 16, &code))
		return false;
	*event = (struct op_event_spec){ .type = PERF_TYPE_RAW, .config = code };
	for (size_t i = 0; name[i]; i++)
		event->name[i] = (char)tolower((unsigned char)name[i]);
	op_pmus_find(OP_PMU_DIRECTORY, &pmus);
	op_pmus_add_raw(&pmus, event);
	snprintf(event->description, sizeof(event->description), "Raw event 0x%" PRIx64 "%s", code,
		 event->variant_count ? ", on each kind of core" : "");
	return true;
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

/*
 * Generic events take no mask, so a generic name with a mask means the CPU model's own event.
 * Returns -ENOENT if no event has that name.
 */
static int find_event(const char *text, const char *name, const char *mask, struct op_error *err,
		      struct op_event_spec *event)
{
	const struct known_event *known = find_known(name);
	uint64_t number = 0;

	if (!known || (known->type == PERF_TYPE_HARDWARE && *mask &&
		       (!op_parse_u64(mask, 0, &number) || number))) {
		int result = find_in_table(name, mask, err, event);

		if (result != -ENOENT || (!known && !find_raw(name, event)))
			return result;
	}
	if (known)
		*event = spec_of(known);
	return parse_field(mask, text, "MASK", 0, 0, err, &event->unit_mask);
}

/* The fields that follow an event's name. Those that are absent are NULL. */
struct fields {
	const char *text; /* the whole event, for messages */
	const char *count, *mask, *kernel, *user, *excess;
};

static struct fields split_fields(const char *text, char *rest, bool has_count)
{
	struct fields fields = { .text = text };

	fields.count = has_count ? strsep(&rest, ":") : NULL;
	fields.mask = strsep(&rest, ":") ?: "";
	fields.kernel = strsep(&rest, ":");
	fields.user = strsep(&rest, ":");
	fields.excess = rest;
	return fields;
}

/* Apply all but the mask, which has a say in finding the event. */
static int apply_fields(const struct fields *fields, struct op_error *err,
			struct op_event_spec *event)
{
	/* Without the kernel these never occur, and a tracepoint ignores the choice of USER. */
	const bool is_tracepoint = op_event_is_tracepoint(event);
	const bool only_kernel = is_tracepoint || is_software(event, PERF_COUNT_SW_CPU_MIGRATIONS);
	const char *text = fields->text;
	uint64_t kernel = 1;
	uint64_t user = 1;

	OP_TRY(parse_field(fields->count, text, "COUNT", op_event_min_count(event, false),
			   INT64_MAX, err, &event->count));
	OP_TRY(parse_field(fields->kernel, text, "KERNEL", only_kernel, 1, err, &kernel));
	OP_TRY(parse_field(fields->user, text, "USER", is_tracepoint, 1, err, &user));
	if (fields->excess)
		return op_hint(err, op_fail(err, EINVAL, "the event %s has too many fields", text),
			       "An event is " SPEC_SYNTAX ".");
	if (!kernel && !user)
		return op_hint(err, op_fail(err, EINVAL, "the event %s would sample nothing", text),
			       "Set KERNEL or USER to 1.");
	event->kernel = kernel;
	event->user = user;
	return 0;
}

/* Parse an event whose name ends at the first colon. Returns -ENOENT if there is no such name. */
static int parse_named(const char *text, bool has_count, struct op_error *err,
		       struct op_event_spec *event)
{
	OP_AUTO_FREE char *copy = strdup(text);
	char *rest = copy;

	if (!copy)
		return op_fail_memory(err);
	char *dotted = strsep(&rest, ":");
	const char *name = strsep(&dotted, ".");
	const struct fields fields = split_fields(text, rest, has_count);

	if (dotted && *fields.mask && strcmp(fields.mask, "0") != 0)
		return op_hint(err, op_fail(err, EINVAL, "the event %s has two masks", text),
			       "Give them after the name or as MASK, joined by +.");
	const int found = find_event(text, name, dotted ?: fields.mask, err, event);

	if (found < 0)
		return find_by_perf_name(name) ? -EINVAL : found;
	return apply_fields(&fields, err, event);
}

/*
 * Return the length of the SYSTEM:NAME that @text starts with, or 0 if it does not look like a
 * tracepoint. A system may have an event's name, as "timer" has. Then only the likes of
 * timer:hrtimer_start count, so that a wrong COUNT or MASK is still reported as one.
 */
static size_t tracepoint_length(const char *text, bool system_is_event)
{
	const size_t system_len = strcspn(text, ":");

	if (!system_len || !text[system_len])
		return 0;
	const char *name = text + system_len + 1;
	const size_t name_len = strcspn(name, ":");
	const size_t len = system_len + 1 + name_len;
	const bool has_underscore = memchr(name, '_', name_len);
	const bool has_letter_first = isalpha((unsigned char)*name);

	if (strspn(text, TRACEPOINT_CHARACTERS) < len)
		return 0;
	if (system_is_event)
		return islower((unsigned char)*text) && has_letter_first && has_underscore ? len :
											     0;
	/* The tracepoints of 9p start with a digit, and so does a COUNT such as 100_000. */
	return has_letter_first || (has_underscore && strspn(name, "0123456789_") < name_len) ?
		       len :
		       0;
}

static int parse_tracepoint(const char *text, size_t name_len, bool has_count, struct op_error *err,
			    struct op_event_spec *event)
{
	OP_AUTO_FREE char *copy = strdup(text + name_len);

	if (!copy)
		return op_fail_memory(err);
	if (name_len >= sizeof(event->name))
		return op_hint(
			err,
			op_fail(err, EINVAL,
				"the name of the tracepoint %.40s... has over %zu characters", text,
				sizeof(event->name) - 1),
			"ophelp --tracepoints lists the names.");
	const struct fields fields = split_fields(text, *copy ? copy + 1 : NULL, has_count);

	*event =
		(struct op_event_spec){ .description = "Tracepoint", .type = PERF_TYPE_TRACEPOINT };
	memcpy(event->name, text, name_len);
	OP_TRY(parse_field(fields.mask, text, "MASK", 0, 0, err, &event->unit_mask));
	return apply_fields(&fields, err, event);
}

/* Only what is no other event can be a tracepoint, so the colon in its name changes no meaning. */
static int parse(const char *text, bool has_count, struct op_error *err, struct op_event_spec *ret)
{
	struct op_event_spec event;
	int result = parse_named(text, has_count, err, &event);
	const size_t name_len = result < 0 ? tracepoint_length(text, result != -ENOENT) : 0;

	if (name_len)
		result = parse_tracepoint(text, name_len, has_count, err, &event);
	if (result < 0)
		return result == -ENOENT ? -EINVAL : result;
	*ret = event;
	return 0;
}

int op_event_parse(const char *text, struct op_error *err, struct op_event_spec *ret)
{
	return parse(text, true, err, ret);
}

int op_event_parse_without_count(const char *text, struct op_error *err, struct op_event_spec *ret)
{
	return parse(text, false, err, ret);
}

struct op_event_spec op_event_default(bool stacks)
{
	struct op_event_spec cycles = spec_of(find_known("CYCLES"));

	return op_event_delivers_samples(&cycles, stacks) ? cycles : spec_of(find_known("TIMER"));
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
