// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * vdso [MS=1000]
 *
 * Truth: with a TSC clock source, most of the time is in the vdso, all of it on behalf of
 * clock_gettime(), called by vdso_loop().
 */
#include "tests/workloads/burn.h"

static KEEP void vdso_loop(int ms)
{
	struct timespec now;

	for (double end = cpu_ms() + ms; cpu_ms() < end;) {
		for (int i = 0; i < 20000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
	}
}

int main(int argc, char **argv)
{
	vdso_loop(number_argument(argc, argv, 1, 1000));
	return 0;
}
