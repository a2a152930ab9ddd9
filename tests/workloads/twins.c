// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * twin_a, twin_b [MS=1000]
 *
 * Truth: all time is in main > work_a() or work_b(), as -DNAME says. The two programs have one
 * build-id, as under Bazel, and the same size of code. Where one has its work, the other has a
 * function that is never called, so that the wrong file gives plausible names and unwind rules.
 * The _pg and _fentry variants write a gmon.out, and twin_relocs is for BOLT to rewrite.
 */
#include "tests/workloads/burn.h"

#ifndef NAME
#define NAME work_a
#endif

#define DEFINE_NEVER_CALLED \
	static KEEP __attribute__((aligned(64))) void never_called(void) \
	{ \
		char frame[512]; \
\
		__asm__ volatile(".rept 400; nop; .endr" : : "r"(frame) : "memory"); \
	}

#ifdef WORK_COMES_LAST
DEFINE_NEVER_CALLED
#endif

static KEEP __attribute__((aligned(64))) void NAME(int ms)
{
	burn(ms);
}

#ifndef WORK_COMES_LAST
DEFINE_NEVER_CALLED
#endif

__attribute__((aligned(64))) int main(int argc, char **argv)
{
	NAME(number_argument(argc, argv, 1, 1000));
	return 0;
}
