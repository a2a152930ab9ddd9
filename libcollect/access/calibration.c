// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/access/calibration.h"

#include <emmintrin.h>
#include <sys/ioctl.h>

#include "libimage/code_map.h"
#include "libmachine/perf_open.h"
#include "libmachine/perf_ring.h"
#include "libutil/clock.h"

enum { PERIOD_NS = 50000, LEAST_PERCENT_AFTER_LOAD = 90, LEAST_SAMPLES = 100 };
#define MOST_CPU_TIME (2 * OP_NS_PER_SECOND)

enum { LINKS = 256, ROUNDS_BETWEEN_READINGS = 16 };

/* Each link has a page of its own, since processors prefetch within pages. */
struct link {
	const struct link *next;
	char rest[4096 + 64 - sizeof(void *)];
};

struct loop_addresses {
	struct op_code_range whole;
	uint64_t after_load;
};

/* The order is that of a generator with a full period, in which no prefetcher finds a stride. */
static struct link *make_chain(void)
{
	struct link *links = malloc(LINKS * sizeof(*links));

	for (size_t i = 0; links && i < LINKS; i++)
		links[i].next = &links[(i * 77 + 31) % LINKS];
	return links;
}

/*
 * Put the chain out of every cache, and follow it. The instructions after each load do not wait for
 * it. A processor that finishes several of them before it takes an interrupt then shows that.
 */
static __attribute__((noinline)) struct loop_addresses stall(const struct link *links)
{
	struct loop_addresses loop;
	uint64_t left = LINKS, sum = 0;

	for (size_t i = 0; i < LINKS; i++)
		_mm_clflush(&links[i]);
	_mm_mfence();
	__asm__ volatile("	lea 1f(%%rip), %[start]\n"
			 "	lea 2f(%%rip), %[after_load]\n"
			 "	lea 3f(%%rip), %[end]\n"
			 "1:	mov (%[link]), %[link]\n"
			 "2:	add (%%rsp), %[sum]\n"
			 "	.rept 8\n"
			 "	inc %[sum]\n"
			 "	.endr\n"
			 "	dec %[left]\n"
			 "	jnz 1b\n"
			 "3:"
			 : [start] "=&r"(loop.whole.start), [after_load] "=&r"(loop.after_load),
			   [end] "=&r"(loop.whole.end), [link] "+r"(links), [left] "+r"(left),
			   [sum] "+r"(sum)
			 :
			 : "cc", "memory");
	return loop;
}

static void count_samples(struct op_perf_ring *ring, struct loop_addresses loop, void *scratch,
			  struct op_skid *skid)
{
	op_perf_ring_refresh(ring);
	for (const struct perf_event_header *record; (record = op_perf_ring_peek(ring, scratch));
	     op_perf_ring_consume(ring, record->size)) {
		const uint64_t pc =
			record->type == PERF_RECORD_SAMPLE ? op_load_le64(record + 1) : 0;

		skid->in_loop += pc >= loop.whole.start && pc < loop.whole.end;
		skid->after_load += pc == loop.after_load;
	}
	op_perf_ring_release(ring);
}

static int open_timer(const struct op_event_spec *timer, struct op_error *err)
{
	struct op_event_spec own = *timer;

	own.user = true;
	own.kernel = false;
	struct perf_event_attr attr = op_perf_attr(&own);

	attr.sample_period = PERIOD_NS;
	attr.sample_type = PERF_SAMPLE_IP;
	const int fd = op_perf_open(&attr, 0, -1);

	return fd < 0 ? op_perf_explain(errno, "sample", timer->name, 0, err) : fd;
}

int op_skid_measure(const struct op_event_spec *timer, struct op_error *err, struct op_skid *ret)
{
	OP_AUTO_FREE struct link *links = make_chain();
	OP_AUTO_FREE void *scratch = malloc(OP_PERF_RECORD_MAX);
	OP_AUTO(op_perf_ring_unmap) struct op_perf_ring ring = { 0 };
	struct op_skid skid = { 0 };

	if (!links || !scratch)
		return op_fail_memory(err);
	OP_AUTO_CLOSE int fd = open_timer(timer, err);

	OP_TRY(fd);
	if (op_perf_ring_map(&ring, fd, (size_t)getpagesize()) < 0 ||
	    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) < 0)
		return op_fail_errno(err, "cannot start %s to check its skid", timer->name);
	const int64_t give_up = op_now(CLOCK_THREAD_CPUTIME_ID) + MOST_CPU_TIME;

	while (skid.in_loop < OP_SKID_SAMPLES && op_now(CLOCK_THREAD_CPUTIME_ID) < give_up) {
		for (int round = 1; round < ROUNDS_BETWEEN_READINGS; round++)
			stall(links);
		count_samples(&ring, stall(links), scratch, &skid);
	}
	*ret = skid;
	return 0;
}

int op_skid_check(struct op_skid skid, const char *name, struct op_error *err)
{
	int result = 0;

	if (skid.in_loop < LEAST_SAMPLES)
		result = op_fail(
			err, EOPNOTSUPP,
			"%s cannot give time by data on this machine: a test of its skid got only %u of the %d samples that it needs",
			name, skid.in_loop, LEAST_SAMPLES);
	else if (100 * skid.after_load < LEAST_PERCENT_AFTER_LOAD * skid.in_loop)
		result = op_fail(
			err, EOPNOTSUPP,
			"%s cannot give time by data on this machine: in a test of its skid, %u%% of the samples landed directly after the stalled load, and %d%% must",
			name, 100 * skid.after_load / skid.in_loop, LEAST_PERCENT_AFTER_LOAD);
	if (result == 0)
		return 0;
	return op_hint(
		err, result,
		"The time would be charged to the wrong data. Use --data-addresses with PAGE_FAULTS, or %s without it.",
		name);
}
