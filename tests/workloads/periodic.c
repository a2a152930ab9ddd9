// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * periodic [MS=2000]
 *
 * Truth: of each millisecond of CLOCK_MONOTONIC, the first half is in phase_a() and the second in
 * phase_b(); a few percent go to the vdso. A sampler fixed at 1 kHz locks onto one phase.
 */
#include "tests/workloads/burn.h"

#include <stdbool.h>

INLINE bool in_first_half(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_nsec % 1000000 < 500000;
}

static KEEP void phase_a(void)
{
	while (in_first_half())
		spin(2000);
}

static KEEP void phase_b(void)
{
	while (!in_first_half())
		spin(2000);
}

int main(int argc, char **argv)
{
	for (double end = cpu_ms() + number_argument(argc, argv, 1, 2000); cpu_ms() < end;) {
		phase_a();
		phase_b();
	}
	return 0;
}
