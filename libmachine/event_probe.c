// SPDX-License-Identifier: GPL-2.0-or-later
#include "libmachine/event_probe.h"

#include <sched.h>
#include <sys/ioctl.h>

#include "libmachine/perf_open.h"
#include "libmachine/perf_ring.h"
#include "libmachine/pmu.h"
#include "libutil/cleanup.h"
#include "libutil/clock.h"

/* Open the event on this thread and for user space only, which needs the least privilege. */
static int open_variant(struct perf_event_attr attr)
{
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

/*
 * Open any variant of @event. Prefer that of the current CPU, since only it can deliver samples to
 * this thread.
 */
static int open_probe(const struct op_event_spec *event)
{
	const struct op_event_variant *own = op_event_variant_on(event, (uint32_t)sched_getcpu());
	struct perf_event_attr attr = op_perf_attr(event);

	if (own)
		op_perf_select(&attr, own);
	int fd = open_variant(attr);

	for (size_t i = 0; fd < 0 && i < event->variant_count; i++) {
		op_perf_select(&attr, &event->variants[i]);
		fd = open_variant(attr);
	}
	return fd;
}

static int check(const struct op_event_spec *event, const char *verb, struct op_error *err)
{
	if (!op_event_is_hardware(event))
		return 0;
	OP_AUTO_CLOSE int fd = open_probe(event);

	return fd < 0 ? op_perf_explain(errno, verb, event->name, 0, err) : 0;
}

int op_event_check(const struct op_event_spec *event, struct op_error *err)
{
	return check(event, "sample", err);
}

int op_event_check_for_counting(const struct op_event_spec *event, struct op_error *err)
{
	return check(event, "count", err);
}

bool op_event_may_work(const struct op_event_spec *event)
{
	int result = op_event_check(event, NULL);

	return result == 0 || ((result == -EACCES || result == -ENOSYS) && op_machine_has_pmu());
}

bool op_event_delivers_samples(const struct op_event_spec *event)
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
