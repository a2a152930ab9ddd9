// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * naps [ROUNDS=100] [MS=3]. Ground truth: computes for MS in compute() and sleeps for 9 ms in
 * nap(), in turn. Prints its wall time, the CPU time that compute() really took, and for how long
 * the kernel says that it queued for a CPU.
 */
#include "tests/workloads/burn.h"

static double computed_ms;

static KEEP void compute(int ms)
{
	const double start = cpu_ms();

	burn(ms);
	computed_ms += cpu_ms() - start;
}

static KEEP void nap(void)
{
	const struct timespec pause = { .tv_nsec = 9000000 };

	if (nanosleep(&pause, NULL) < 0)
		die("nanosleep");
}

static double queued_ms(void)
{
	FILE *file = fopen("/proc/self/schedstat", "re");
	char line[64] = "";
	char *second;

	if (!file)
		return 0;
	if (!fgets(line, sizeof(line), file))
		die("schedstat");
	fclose(file);
	strtoull(line, &second, 10);
	return strtod(second, NULL) / 1e6;
}

int main(int argc, char **argv)
{
	const double queued_before = queued_ms();
	const uint64_t start = clock_ns(CLOCK_MONOTONIC);

	for (int round = number_argument(argc, argv, 1, 100); round > 0; round--) {
		compute(number_argument(argc, argv, 2, 3));
		nap();
	}
	printf("computed_ms=%.1f queued_ms=%.1f wall_ms=%.1f\n", computed_ms,
	       queued_ms() - queued_before, (double)(clock_ns(CLOCK_MONOTONIC) - start) / 1e6);
	return 0;
}
