// SPDX-License-Identifier: GPL-2.0-or-later
/* What the workloads of time by data share. */
#pragma once

#include "../burn.h"

/* The compiler must have @value in a register here, and may move no load or store across. */
#define PIN(value) __asm__ volatile("" : "+r"(value) : : "memory")

enum { STEPS = 20000 };

/* Repeat a call that takes STEPS steps, for @ms of this thread's CPU time. */
#define REPEAT_FOR(ms, call) \
	for (double end_ = cpu_ms() + (ms); cpu_ms() < end_;) \
	(call)

/** Modulo any power of two, this visits every number once before it repeats. */
INLINE uint64_t scramble(uint64_t number)
{
	return number * 6364136223846793005u + 1442695040888963407u;
}
