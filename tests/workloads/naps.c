// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * naps [ROUNDS=100]. Ground truth: computes for 3 ms in compute() and sleeps for 9 ms in nap(), in
 * turn. Prints its wall time, and the CPU time that compute() really took.
 */
#include "tests/workloads/burn.h"

static double computed_ms;

static KEEP void compute(void)
{
	const double start = cpu_ms();

	burn(3);
	computed_ms += cpu_ms() - start;
}

static KEEP void nap(void)
{
	const struct timespec pause = { .tv_nsec = 9000000 };

	if (nanosleep(&pause, NULL) < 0)
		die("nanosleep");
}

int main(int argc, char **argv)
{
	const uint64_t start = clock_ns(CLOCK_MONOTONIC);

	for (int round = number_argument(argc, argv, 1, 100); round > 0; round--) {
		compute();
		nap();
	}
	printf("computed_ms=%.1f wall_ms=%.1f\n", computed_ms,
	       (double)(clock_ns(CLOCK_MONOTONIC) - start) / 1e6);
	return 0;
}
