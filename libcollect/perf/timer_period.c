// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/perf/timer_period.h"

#include <math.h>

#include "libutil/array.h"
#include "libutil/macros.h"

enum {
	/* In parts of 20,000. */
	PARTS = 20000,
	NEAREST = 100,
	FARTHEST = 400,
	BEST = 48,
	/* A cycle of more samples than this covers a load's phases finely enough. */
	LONGEST_CYCLE = 64,
	/* The kernel's timer is never faster. */
	MIN_PERIOD = 10000,
};

struct candidate {
	uint64_t period;
	double error;
};

/*
 * If N samples span almost a whole number of the load's periods, they fall on just N phases, and
 * move off them only by the remainder. Short cycles are the worst, so weigh it by N.
 */
static double least_drift(uint64_t period, uint64_t load)
{
	const uint64_t step = period % load;
	uint64_t remainder = 0;
	double least = 1;

	for (uint64_t cycle = 1; cycle <= LONGEST_CYCLE; cycle++) {
		remainder += remainder + step < load ? step : step - load;
		double drift = (double)(OP_MIN(remainder, load - remainder) * cycle) / (double)load;

		least = OP_MIN(least, drift);
	}
	return least;
}

/* The error in a load's shares goes as one over its drift. */
static struct candidate judge(uint64_t period, uint64_t asked)
{
	const uint64_t loads[] = { asked, OP_NS_PER_MS, 4 * OP_NS_PER_MS, 10 * OP_NS_PER_MS,
				   OP_NS_PER_SECOND / 60 };
	double error = period < MIN_PERIOD ? HUGE_VAL : 0;

	for (size_t i = 0; i < OP_COUNT_OF(loads); i++)
		error += 1 / (least_drift(period, loads[i]) + 1e-9);
	return (struct candidate){ period, error };
}

static int best_first(const void *a, const void *b)
{
	return OP_COMPARE(((const struct candidate *)a)->error,
			  ((const struct candidate *)b)->error);
}

uint64_t op_timer_period(uint64_t asked, uint64_t random)
{
	struct candidate candidates[2 * (FARTHEST - NEAREST)];
	size_t count = 0;

	if (!asked || asked > 3600 * OP_NS_PER_SECOND)
		return asked;
	for (uint64_t parts = NEAREST; parts < FARTHEST; parts++) {
		candidates[count++] = judge(asked + asked * parts / PARTS, asked);
		candidates[count++] = judge(asked - asked * parts / PARTS, asked);
	}
	op_sort(candidates, count, sizeof(*candidates), best_first);
	return candidates[random % BEST].period;
}
