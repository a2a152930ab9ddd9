// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * fixed HZ [CHAINS=0] [PAIRS=100]
 *
 * Truth: a fixed amount of work. It is timed in pairs, with a cpu-clock event on this thread off
 * and on, which writes to a ring that nobody reads. The slowdown and the cost per sample that it
 * prints are the kernel's floor under any profiler. HZ=0 opens no event and prints the median time
 * of the work, for use under an outside profiler.
 */
#include "tests/workloads/burn.h"

#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/** Returns the milliseconds that the work took. */
static KEEP double work(void)
{
	double start = cpu_ms();

	spin(10000000);
	return cpu_ms() - start;
}

static int compare_doubles(const void *left, const void *right)
{
	double a = *(const double *)left;
	double b = *(const double *)right;

	return (a > b) - (a < b);
}

static int open_timer(int hz, bool chains)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 1000000000 / hz,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       (chains ? PERF_SAMPLE_CALLCHAIN : 0),
		.disabled = 1,
	};
	int timer = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	if (timer < 0)
		die("perf_event_open");
	/* The kernel overwrites a ring that is mapped read-only, so it never fills. */
	if (mmap(NULL, 65 * sysconf(_SC_PAGESIZE), PROT_READ, MAP_SHARED, timer, 0) == MAP_FAILED)
		die("mmap");
	return timer;
}

static double sampled_over_plain(int timer)
{
	double plain = work();

	ioctl(timer, PERF_EVENT_IOC_ENABLE, 0);
	double sampled = work();
	ioctl(timer, PERF_EVENT_IOC_DISABLE, 0);
	return sampled / plain;
}

static void print_slowdown(int hz, const double *sorted, int count)
{
	double median = sorted[count / 2];

	printf("hz=%d slowdown=%.2f%% (quartiles %.2f..%.2f) us_per_sample=%.2f\n", hz,
	       (median - 1) * 100, (sorted[count / 4] - 1) * 100, (sorted[3 * count / 4] - 1) * 100,
	       (1 - 1 / median) * 1e6 / hz);
}

int main(int argc, char **argv)
{
	int hz = number_argument(argc, argv, 1, 0);
	int pairs = number_argument(argc, argv, 3, 100);
	double *results = pairs > 0 ? calloc(pairs, sizeof(*results)) : NULL;

	if (!results) {
		fputs("usage: fixed HZ [CHAINS] [PAIRS]\n", stderr);
		return 1;
	}
	int timer = hz ? open_timer(hz, number_argument(argc, argv, 2, 0)) : -1;

	for (int i = 0; i < pairs; i++)
		results[i] = hz ? sampled_over_plain(timer) : work();
	qsort(results, pairs, sizeof(*results), compare_doubles);
	if (hz)
		print_slowdown(hz, results, pairs);
	else
		printf("median_ms=%.4f\n", results[pairs / 2]);
	free(results);
	return 0;
}
