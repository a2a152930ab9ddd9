// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/perf/timer_period.h"

#include <math.h>

#include "libutil/array.h"
#include "libutil/macros.h"

enum {
	/*
	 * Candidate periods differ from the one asked for by NEAREST to FARTHEST parts in PARTS.
	 * One of the BEST candidates is picked at random.
	 */
	PARTS = 20000,
	NEAREST = 100,
	FARTHEST = 400,
	BEST = 48,
	/* Samples that visit more phases of a load than this cover it finely enough. */
	LONGEST_CYCLE = 64,
	/* The kernel's sampling timer has no shorter period than this, in nanoseconds. */
	MIN_PERIOD = 10000,
};

struct candidate {
	uint64_t period;
	double error;
};

/*
 * How well samples every @period avoid keeping step with work that repeats every @load; 0 is worst.
 * If N periods are almost a whole number of loads, the samples fall on just N phases of the load,
 * and drift off them only by the remainder. A small N is worse, so the remainder is multiplied by
 * N.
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

/*
 * Score @period against the periods that programs commonly have. The error in a periodic program's
 * profile is inversely proportional to the drift.
 */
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
