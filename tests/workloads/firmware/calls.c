// SPDX-License-Identifier: GPL-2.0-or-later
/* For gcc -pg: uses 0.4 s of CPU time, nearly all of it in its own functions. */
#include <time.h>

static volatile unsigned sink;

static __attribute__((noinline)) void heavy(void)
{
	for (int i = 0; i < 700000; i++)
		sink++;
}

static __attribute__((noinline)) void light(void)
{
	for (int i = 0; i < 300000; i++)
		sink--;
}

int main(void)
{
	while (clock() < CLOCKS_PER_SEC * 2 / 5) {
		heavy();
		light();
	}
	return 0;
}
