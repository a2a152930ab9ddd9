// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * bursty ROUNDS. Works for 0.2 ms, far less than a sampling period, between sleeps of 2 ms; then
 * works as long again in one piece. Ground truth: in_bursts() and steadily() are 50/50.
 */
#include "tests/workloads/burn.h"

enum { BURST_SPINS = 25000 };

static KEEP void in_bursts(int rounds)
{
	const struct timespec pause = { .tv_nsec = 2000000 };

	for (int i = 0; i < rounds; i++) {
		spin(BURST_SPINS);
		nanosleep(&pause, NULL);
	}
}

static KEEP void steadily(int rounds)
{
	for (int i = 0; i < rounds; i++)
		spin(BURST_SPINS);
}

int main(int argc, char **argv)
{
	in_bursts(number_argument(argc, argv, 1, 1000));
	steadily(number_argument(argc, argv, 1, 1000));
	return 0;
}
