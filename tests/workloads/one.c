// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * one_a, one_b [MS=1000]; with -DLIB, liba.so and libb.so
 *
 * Truth: all time is in work_a() or work_b(), as -DNAME says. The two builds have the same layout
 * and different build-ids, so reading the wrong file gives a plausible wrong name.
 */
#include "tests/workloads/burn.h"

#ifndef NAME
#define NAME work_a
#endif

static KEEP void NAME(int ms)
{
	burn(ms);
}

#ifdef LIB
void entry(int ms)
{
	NAME(ms);
}
#else
int main(int argc, char **argv)
{
	NAME(number_argument(argc, argv, 1, 1000));
	return 0;
}
#endif
