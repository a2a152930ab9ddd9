// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/significance.h"

#include <math.h>

enum { HALVINGS = 50 };

/* Samples of unequal weight, restated as fewer equal ones that are just as noisy. */
struct group {
	double count, weight;
};

/* A part of a profile, and everything else in it. */
struct split {
	struct group part, rest;
};

void op_evidence_add(struct op_evidence *evidence, struct op_tally tally)
{
	if (!tally.count)
		return;
	op_tally_add(&evidence->tally, tally);
	evidence->squares += (double)tally.weight * (double)tally.weight / (double)tally.count;
}

double op_noise_limit(size_t tests)
{
	double chance = OP_FALSE_ALARM_RATE / (double)OP_MAX(tests, 1);
	double low = 0, high = 40;

	for (int i = 0; i < HALVINGS; i++) {
		double middle = (low + high) / 2;

		*(erfc(middle / M_SQRT2) > chance ? &low : &high) = middle;
	}
	return high;
}

static bool weights_vary(struct op_evidence whole)
{
	double weight = (double)whole.tally.weight;

	return whole.squares * (double)whole.tally.count > weight * weight * (1 + 1e-9);
}

/*
 * Kish's effective sample size. The spread inside one tally is not recorded, so where weights
 * vary at all it is taken to be as wide as their mean, which halves the count.
 */
static struct group make_group(double count, double weight, double squares, bool uneven)
{
	if (count <= 0 || weight <= 0)
		return (struct group){ 0 };
	if (uneven)
		count = fmax(1, fmin(count, squares > 0 ? weight * weight / squares : 1) / 2);
	return (struct group){ count, weight };
}

static struct split make_split(struct op_share share)
{
	struct op_tally part = share.part.tally, whole = share.whole.tally;
	bool uneven = weights_vary(share.whole);

	if (!whole.weight) {
		part.weight = part.count;
		whole.weight = whole.count;
	}
	return (struct split){
		make_group((double)part.count, (double)part.weight, share.part.squares, uneven),
		make_group((double)(whole.count - part.count), (double)(whole.weight - part.weight),
			   share.whole.squares - share.part.squares, uneven),
	};
}

/* How much more a sample of the part weighs than one of the rest; 0 if either has none. */
static double weight_ratio(struct split split)
{
	if (split.part.count <= 0 || split.rest.count <= 0)
		return 0;
	return split.part.weight / split.part.count / (split.rest.weight / split.rest.count);
}

/*
 * The least proportion that could have given @hits and @misses: where the binomial deviance
 * reaches @limit squared. Unlike a normal approximation, that holds for a handful of samples.
 */
static double least_proportion(double hits, double misses, double limit)
{
	/* Half a sample makes up for counts being whole numbers. */
	hits -= 0.5;
	misses += 0.5;
	if (hits <= 0)
		return 0;

	double seen = hits / (hits + misses), low = 0, high = seen;

	for (int i = 0; i < HALVINGS; i++) {
		double middle = (low + high) / 2;
		double deviance =
			2 * (hits * log(seen / middle) + misses * (log1p(-seen) - log1p(-middle)));

		*(deviance > limit * limit ? &low : &high) = middle;
	}
	return low;
}

static double least_share(struct group part, struct group rest, double ratio, double limit)
{
	double proportion = least_proportion(part.count, rest.count, limit);

	return 100 * proportion * ratio / (proportion * ratio + 1 - proportion);
}

static struct op_interval bound_share(struct op_share share, struct op_share other, double limit)
{
	struct split split = make_split(share);
	double ratio = weight_ratio(split);

	/* Samples that this profile happened to miss would have weighed as they do in the other. */
	if (ratio <= 0)
		ratio = weight_ratio(make_split(other));
	if (ratio <= 0)
		ratio = 1;
	return (struct op_interval){
		.estimate = op_tally_percent(share.part.tally, share.whole.tally),
		.low = least_share(split.part, split.rest, ratio, limit),
		.high = 100 - least_share(split.rest, split.part, 1 / ratio, limit),
	};
}

struct op_interval op_share_change(struct op_share old, struct op_share new, double limit)
{
	struct op_interval from = bound_share(old, new, limit), to = bound_share(new, old, limit);
	double change = to.estimate - from.estimate;

	/* The two errors are independent, so they add in quadrature (Newcombe's method). */
	return (struct op_interval){
		.estimate = change,
		.low = change - hypot(to.estimate - to.low, from.high - from.estimate),
		.high = change + hypot(to.high - to.estimate, from.estimate - from.low),
	};
}
