// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/event.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <sys/ioctl.h>

#include "libcollect/machine.h"
#include "libcollect/perf_open.h"
#include "libcollect/perf_ring.h"
#include "libutil/cleanup.h"
#include "libutil/clock.h"
#include "libutil/text.h"

#define SPEC_SYNTAX "NAME[:COUNT[:MASK[:KERNEL[:USER]]]]"

struct known_event {
	const char *name, *description;
	uint32_t type;
	uint64_t config;
	uint64_t least_count;
	uint64_t usual_count; /* 0: as many as give the frequency on a busy CPU */
};

/* The counts are prime, so as not to keep step with a loop. */
static const struct known_event known_events[] = {
	{ "TIMER", "CPU time, from a timer", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 10000,
	  0 },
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
		.description = known->description,
		.type = known->type,
		.config = known->config,
		.kernel = true,
		.user = true,
	};

	snprintf(event.name, sizeof(event.name), "%s", known->name);
	return event;
}

const struct op_event_variant *op_event_variant_on(const struct op_event_spec *event, uint32_t cpu)
{
	static const uint64_t none[OP_CPU_WORDS];

	for (size_t i = 0; i < event->variant_count; i++) {
		const uint64_t *cpus = event->variants[i].cpus;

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

uint64_t op_event_least_count(const struct op_event_spec *event)
{
	const struct known_event *known = find_known(event->name);

	return known ? known->least_count : 1;
}

uint64_t op_event_spec_period(const struct op_event_spec *event, unsigned int frequency)
{
	const struct known_event *known = find_known(event->name);

	if (event->count)
		return event->count;
	if (known && known->usual_count)
		return known->usual_count;
	uint64_t each_second = op_event_is_timer(event) ? OP_NS_PER_SECOND : op_machine_cpu_hz();

	return OP_MAX((each_second ?: OP_NS_PER_SECOND) / frequency, op_event_least_count(event));
}

/* An empty or absent field leaves *@value as it is. */
static int parse_field(char **rest, const char *text, const char *field, uint64_t least,
		       uint64_t most, struct op_error *err, uint64_t *value)
{
	const char *word = strsep(rest, ":");
	uint64_t number;

	if (!word || !*word)
		return 0;
	if (op_parse_u64(word, 0, &number) && number >= least && number <= most) {
		*value = number;
		return 0;
	}
	op_error_set(err, 0, "%s cannot be \"%s\" in the event %s", field, word, text);
	if (least == most)
		return op_hint(err, -EINVAL, "This event takes only %" PRIu64 " there.", least);
	if (most == 1)
		return op_hint(err, -EINVAL, "Give 0 or 1. An event is " SPEC_SYNTAX ".");
	return op_hint(err, -EINVAL, "Give a whole number, %" PRIu64 " or more, or leave it out.",
		       least);
}

int op_event_parse(const char *text, struct op_error *err, struct op_event_spec *ret)
{
	OP_AUTO_FREE char *copy = strdup(text);
	char *rest = copy;

	if (!copy)
		return op_fail_memory(err);
	const char *name = strsep(&rest, ":");
	const struct known_event *known = find_known(name);

	if (!known)
		return op_hint(err, op_fail(err, EINVAL, "there is no event called \"%s\"", name),
			       "Run opcontrol --list-events for those that work here.");

	struct op_event_spec event = spec_of(known);
	uint64_t kernel = 1;
	uint64_t user = 1;

	OP_TRY(parse_field(&rest, text, "COUNT", known->least_count, INT64_MAX, err, &event.count));
	OP_TRY(parse_field(&rest, text, "MASK", 0, 0, err, &event.unit_mask));
	OP_TRY(parse_field(&rest, text, "KERNEL", 0, 1, err, &kernel));
	OP_TRY(parse_field(&rest, text, "USER", 0, 1, err, &user));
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

/* On this thread and in user space only, which needs the least privilege. */
static int open_probe(const struct op_event_spec *event)
{
	struct perf_event_attr attr = op_perf_attr(event);

	attr.sample_period = 100000;
	attr.sample_type = PERF_SAMPLE_IP;
	attr.exclude_user = 0;
	attr.exclude_kernel = 1;
	int fd = op_perf_open(&attr, 0, -1);

	/* Some PMUs cannot tell the kernel from user space. */
	if (fd < 0 && (errno == EOPNOTSUPP || errno == EINVAL)) {
		attr.exclude_kernel = 0;
		fd = op_perf_open(&attr, 0, -1);
	}
	return fd;
}

int op_event_check(const struct op_event_spec *event, struct op_error *err)
{
	if (event->type == PERF_TYPE_SOFTWARE)
		return 0;
	OP_AUTO_CLOSE int fd = open_probe(event);

	return fd < 0 ? op_perf_explain(errno, event->name, 0, err) : 0;
}

/* Some hypervisors offer counters that never interrupt. */
static bool delivers_samples(const struct op_event_spec *event)
{
	OP_AUTO_CLOSE int fd = open_probe(event);
	OP_AUTO(op_perf_ring_unmap) struct op_perf_ring ring = { 0 };

	if (fd < 0 || op_perf_ring_map(&ring, fd, (size_t)getpagesize()) < 0 ||
	    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) < 0)
		return false;
	int64_t give_up = op_now(CLOCK_THREAD_CPUTIME_ID) + 20 * OP_NS_PER_MS;

	while (op_now(CLOCK_THREAD_CPUTIME_ID) < give_up) {
		for (int spin = 0; spin < 100000; spin++) {
			if (op_perf_ring_refresh(&ring))
				return true;
		}
	}
	return false;
}

struct op_event_spec op_event_default(void)
{
	struct op_event_spec cycles = spec_of(find_known("CYCLES"));

	return delivers_samples(&cycles) ? cycles : spec_of(find_known("TIMER"));
}

void op_event_list(void (*visit)(const struct op_event_spec *event, void *context), void *context)
{
	for (size_t i = 0; i < OP_COUNT_OF(known_events); i++) {
		struct op_event_spec event = spec_of(&known_events[i]);

		if (op_event_check(&event, NULL) == 0)
			visit(&event, context);
	}
}
