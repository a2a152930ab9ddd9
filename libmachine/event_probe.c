// SPDX-License-Identifier: GPL-2.0-or-later
#include "libmachine/event_probe.h"

#include <sched.h>
#include <sys/ioctl.h>

#include "libmachine/perf_open.h"
#include "libmachine/perf_ring.h"
#include "libmachine/pmu.h"
#include "libmachine/privileges.h"
#include "libmachine/tracefs.h"
#include "libutil/cleanup.h"
#include "libutil/clock.h"

enum { PROBE_PERIOD = 100000, ANY_CPU = -1, DELIVERY_ATTEMPTS = 8 };

/* ---- Trying an event as it is ---- */

/*
 * Open @variant of @event, or its only encoding, on this thread. It is for user space only, which
 * needs the least privilege. Returns a descriptor or a negative errno.
 */
static int open_probe(const struct op_event_spec *event, const struct op_event_variant *variant,
		      int cpu, struct op_event_use use)
{
	struct perf_event_attr attr = op_perf_attr(event);

	if (variant)
		op_perf_select(&attr, variant);
	if (!use.counting) {
		attr.sample_period = PROBE_PERIOD;
		attr.sample_type = PERF_SAMPLE_IP | (use.stacks ? PERF_SAMPLE_CALLCHAIN : 0);
	}
	attr.exclude_user = 0;
	attr.exclude_kernel = attr.exclude_callchain_kernel = 1;
	int fd = op_perf_open(&attr, 0, cpu);
	const int cause = errno;

	/* Some PMUs cannot tell the kernel from user space. */
	if (fd < 0 && (cause == EOPNOTSUPP || cause == EINVAL)) {
		attr.exclude_kernel = 0;
		fd = op_perf_open(&attr, 0, cpu);
	}
	return fd < 0 ? -cause : fd;
}

static int first_cpu(const struct op_event_variant *variant)
{
	for (int cpu = 0; cpu < OP_CPU_WORDS * 64; cpu++) {
		if (op_event_variant_lists(variant, (uint32_t)cpu))
			return cpu;
	}
	return ANY_CPU;
}

/* Every kind of core is tried, so that the answer does not depend on where this thread runs. */
static int try_each_kind(const struct op_event_spec *event, struct op_event_use use)
{
	for (size_t i = 0; i < OP_MAX(event->variant_count, (size_t)1); i++) {
		const struct op_event_variant *variant =
			event->variant_count ? &event->variants[i] : NULL;

		if (variant && variant->offline)
			continue;
		OP_AUTO_CLOSE int fd =
			open_probe(event, variant, variant ? first_cpu(variant) : ANY_CPU, use);

		OP_TRY(fd);
	}
	return 0;
}

/* Returns 1 after a sample, 0 if none came, and -EAGAIN if the thread left @cpu before one. */
static int await_sample(int fd, int cpu)
{
	OP_AUTO(op_perf_ring_unmap) struct op_perf_ring ring = { 0 };

	if (fd < 0 || op_perf_ring_map(&ring, fd, (size_t)getpagesize()) < 0 ||
	    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) < 0)
		return 0;
	int64_t give_up = op_now(CLOCK_THREAD_CPUTIME_ID) + 20 * OP_NS_PER_MS;

	while (op_now(CLOCK_THREAD_CPUTIME_ID) < give_up) {
		for (int spin = 0; spin < 100000; spin++) {
			if (op_perf_ring_refresh(&ring))
				return 1;
		}
		if (cpu != ANY_CPU && sched_getcpu() != cpu)
			return -EAGAIN;
	}
	return 0;
}

/* On a hybrid CPU, only the variant for the current CPU can deliver samples to this thread. */
static bool delivers(const struct op_event_spec *event, struct op_event_use use)
{
	int result = -EAGAIN;

	for (int attempt = 0; result == -EAGAIN && attempt < DELIVERY_ATTEMPTS; attempt++) {
		const int cpu = event->variant_count > 1 ? sched_getcpu() : ANY_CPU;
		OP_AUTO_CLOSE int fd =
			open_probe(event, op_event_variant_on(event, (uint32_t)cpu), cpu, use);

		result = await_sample(fd, cpu);
	}
	return result > 0;
}

/* ---- Choosing how to open it ---- */

/*
 * Samples in virtual machines are dropped anyway, and an event that includes them keeps KVM from
 * giving the PMU to a guest. So sampling leaves guests out, while counting includes them. Some
 * PMUs insist on the one, and some on the other.
 */
static int choose_guests(struct op_event_spec *event, struct op_event_use use)
{
	event->without_guests = !use.counting;
	const int result = try_each_kind(event, use);

	if (result != -EOPNOTSUPP && result != -EINVAL)
		return result;
	event->without_guests = use.counting;
	return try_each_kind(event, use) == 0 ? 0 : result;
}

static bool works_at(struct op_event_spec *event, int level, struct op_event_use use)
{
	const bool is_frequent =
		event->type == PERF_TYPE_HARDWARE && (event->config == PERF_COUNT_HW_CPU_CYCLES ||
						      event->config == PERF_COUNT_HW_INSTRUCTIONS);

	event->precise = (uint8_t)level;
	/* A hypervisor may claim precise sampling, and then deliver nothing. */
	return choose_guests(event, use) == 0 && (!is_frequent || delivers(event, use));
}

/*
 * Return the highest level up to @most at which @event works, or 0, and leave that in @event. A PMU
 * without precise sampling may accept any level and ignore it, so @most must come from sysfs.
 */
static int lower_until_it_works(struct op_event_spec *event, int most, struct op_event_use use)
{
	const struct op_event_spec plain = *event;

	for (int level = most; level > 0; level--) {
		if (works_at(event, level, use))
			return level;
	}
	*event = plain;
	return 0;
}

/* @event is known to open with no precision. */
static int choose_precision(struct op_event_spec *event, struct op_event_use use,
			    struct op_error *err)
{
	const int asked = (int)use.precision - OP_PRECISE_0;
	struct op_pmus pmus;

	op_pmus_find(OP_PMU_DIRECTORY, &pmus);
	const int claimed = op_pmus_max_precise(&pmus);

	if (use.precision == OP_PRECISE_AUTO) {
		/* The stack is read later than a precise address, and may not belong to it. */
		if (!use.stacks || use.data_addresses)
			lower_until_it_works(event, claimed, use);
	} else if (lower_until_it_works(event, claimed < 0 ? 0 : asked, use) != asked) {
		/* AMD claims 0 but serves some levels with IBS, so the kernel had the last word. */
		return op_hint(err,
			       op_fail(err, EOPNOTSUPP, "cannot sample %s with --precise=%d: %s",
				       event->name, asked,
				       event->precise ? "this CPU's PMU is less precise than that" :
							"this CPU's PMU has no precise form of it"),
			       "Use --precise=%d, or auto.", event->precise);
	}
	if (event->precise || !use.data_addresses)
		return 0;
	return op_hint(err,
		       op_fail(err, EOPNOTSUPP, "only precise samples of %s have a data address",
			       event->name),
		       "%s",
		       asked ? "This CPU's PMU gives none. Use PAGE_FAULTS." :
			       "Leave out --precise=0.");
}

static bool is_denial(int result)
{
	return result == -EACCES || result == -EPERM || result == -ENOSYS;
}

/* Find what the PMU lacks, by asking it for less. */
static int explain(struct op_event_spec event, struct op_event_use use, int result,
		   struct op_error *err)
{
	const struct op_privileges held = op_privileges_read();
	const char *verb = use.counting ? "count" : "sample";

	if (use.stacks && choose_guests(&event, (struct op_event_use){ 0 }) == 0)
		return op_hint(
			err,
			op_fail(err, ENOENT,
				"cannot sample %s with call graphs: this CPU's PMU gives no stacks",
				event.name),
			"Use TIMER, or record without call graphs.");
	if (!use.counting && choose_guests(&event, (struct op_event_use){ .counting = true }) == 0)
		return op_hint(
			err,
			op_fail(err, ENOENT,
				"cannot sample %s: this CPU's PMU counts it, but cannot interrupt",
				event.name),
			"Use TIMER, which works everywhere, or count it with ocount.");
	if ((result == -EINVAL || result == -EOPNOTSUPP) &&
	    !op_privileges_allow(&held, OP_REACH_KERNEL))
		return op_hint(
			err,
			op_fail(err, EACCES,
				"cannot %s %s: this CPU's PMU refuses it for user space alone",
				verb, event.name),
			"%s", op_privileges_advise(&held, OP_REACH_KERNEL).text);
	/* No privilege would help where there is no PMU. */
	if (is_denial(result) && !op_machine_has_pmu())
		result = -ENOENT;
	return op_perf_explain(-result, verb, event.name, 0, err);
}

int op_event_prepare(struct op_event_spec *event, struct op_event_use use, struct op_error *err)
{
	if (op_event_is_tracepoint(event))
		return op_tracepoint_find(event, err);
	if (!op_event_is_hardware(event))
		return 0;
	event->precise = 0;
	const int result = choose_guests(event, use);

	if (is_denial(result) && op_machine_has_pmu())
		return 0;
	if (result < 0)
		return explain(*event, use, result, err);
	return use.counting ? 0 : choose_precision(event, use, err);
}

int op_event_check(const struct op_event_spec *event, struct op_error *err)
{
	const struct op_event_use use = { 0 };
	struct op_event_spec trial = *event;

	if (op_event_is_tracepoint(event))
		return op_tracepoint_find(&trial, err);
	const int result = op_event_is_hardware(event) ? choose_guests(&trial, use) : 0;

	return result < 0 ? explain(trial, use, result, err) : 0;
}

bool op_event_may_work(const struct op_event_spec *event)
{
	const int result = op_event_check(event, NULL);

	return result == 0 || (is_denial(result) && op_event_is_hardware(event));
}

bool op_event_delivers_samples(const struct op_event_spec *event, bool stacks)
{
	struct op_event_spec trial = *event;

	return works_at(&trial, 0, (struct op_event_use){ .stacks = stacks });
}
