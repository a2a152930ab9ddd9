// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/compare/significance.h"

#include <math.h>

enum { BISECTION_STEPS = 50 };

/*
 * A set of samples. If their weights differ, `count` is the smaller number of equal samples that
 * would be just as noisy.
 */
struct group {
	double count, weight;
};

/* A part of a profile, and everything else in it. */
struct split {
	struct group part, rest;
};

void op_weighted_tally_add(struct op_weighted_tally *sum, struct op_tally tally)
{
	if (!tally.count)
		return;
	op_tally_add(&sum->tally, tally);
	sum->squares += (double)tally.weight * (double)tally.weight / (double)tally.count;
}

double op_noise_limit(size_t tests)
{
	double chance = OP_FALSE_ALARM_RATE / (double)OP_MAX(tests, 1);
	double low = 0, high = 40;

	for (int i = 0; i < BISECTION_STEPS; i++) {
		double middle = (low + high) / 2;

		*(erfc(middle / M_SQRT2) > chance ? &low : &high) = middle;
	}
	return high;
}

static bool weights_vary(struct op_weighted_tally whole)
{
	double weight = (double)whole.tally.weight;

	return whole.squares * (double)whole.tally.count > weight * weight * (1 + 1e-9);
}

/*
 * Apply Kish's effective sample size. The spread of weights within a tally is not recorded, so if
 * weights vary at all, their deviation is assumed to equal their mean, which halves the count.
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

/*
 * Return the mean weight of the part's samples over that of the rest's, or @fallback if either has
 * no samples.
 */
static double weight_ratio(struct split split, double fallback)
{
	if (split.part.count <= 0 || split.rest.count <= 0)
		return fallback;
	return split.part.weight / split.part.count / (split.rest.weight / split.rest.count);
}

/*
 * Return the lower confidence bound of a proportion, given @hits and @misses: the point where the
 * binomial deviance reaches @limit squared. Unlike a normal approximation, this is valid for a
 * handful of samples.
 */
static double min_proportion(double hits, double misses, double limit)
{
	/* This continuity correction allows for counts being whole numbers. */
	hits -= 0.5;
	misses += 0.5;
	if (hits <= 0)
		return 0;

	double seen = hits / (hits + misses), low = 0, high = seen;

	for (int i = 0; i < BISECTION_STEPS; i++) {
		double middle = (low + high) / 2;
		double deviance =
			2 * (hits * log(seen / middle) + misses * (log1p(-seen) - log1p(-middle)));

		*(deviance > limit * limit ? &low : &high) = middle;
	}
	return low;
}

/*
 * Return the largest factor by which chance alone could make the rest's mean weight lower in the
 * profile @here than in the profile @there.
 */
static double max_weight_shortfall(struct split here, struct split there, double limit)
{
	double count = fmin(here.rest.count, there.rest.count);

	/* The profile with fewer samples had fewer chances to catch the rare heavy ones. */
	if (there.part.count > here.part.count)
		count = fmin(count, there.rest.count * here.part.count / there.part.count);
	/* With this few samples, the heavy ones may all have been missed, so there is no bound. */
	if (count < limit * limit)
		return INFINITY;
	return exp(limit * limit / (2 * count) + limit / sqrt(count));
}

/*
 * Return the lower bound of the part's share in the profile @here. The other profile, @there, shows
 * how heavy the samples could be that @here missed.
 */
static double min_share(struct split here, struct split there, double limit)
{
	/*
	 * If the rest has no samples here, estimate their weight from the other profile, either
	 * directly or scaled as the part is, whichever gives the lower bound.
	 */
	double borrowed = fmin(weight_ratio(there, 1),
			       weight_ratio((struct split){ here.part, there.rest }, INFINITY));
	double ratio = weight_ratio(here, borrowed);
	/*
	 * If the rest's samples are lighter here, and chance can explain it, treat them as fewer
	 * and heavier samples, which widens the interval.
	 */
	double coarsening = fmax(1, fmin(ratio / weight_ratio(there, ratio),
					 max_weight_shortfall(here, there, limit)));
	double proportion = min_proportion(here.part.count, here.rest.count / coarsening, limit);
	double weighted = proportion * ratio / coarsening;

	return 100 * weighted / (weighted + (1 - proportion));
}

static struct split swapped(struct split split)
{
	return (struct split){ split.rest, split.part };
}

static struct op_interval bound_share(struct op_share share, struct op_share other, double limit)
{
	struct split here = make_split(share), there = make_split(other);

	return (struct op_interval){
		.estimate = op_tally_percent(share.part.tally, share.whole.tally),
		.low = min_share(here, there, limit),
		.high = 100 - min_share(swapped(here), swapped(there), limit),
	};
}

static struct op_interval subtract(struct op_interval from, struct op_interval to)
{
	double change = to.estimate - from.estimate;

	/* The two errors are independent, so they add in quadrature (Newcombe's method). */
	return (struct op_interval){
		.estimate = change,
		.low = change - hypot(to.estimate - to.low, from.high - from.estimate),
		.high = change + hypot(to.high - to.estimate, from.estimate - from.low),
	};
}

struct op_interval op_share_change(struct op_share old, struct op_share new, double limit)
{
	return subtract(bound_share(old, new, limit), bound_share(new, old, limit));
}

/*
 * Return the mean of a Poisson distribution at which the deviance of @count reaches @limit squared.
 * It is sought between @count and @beyond, which is on the side that is wanted.
 */
static double poisson_bound(double count, double beyond, double limit)
{
	double within = count;

	for (int i = 0; i < BISECTION_STEPS; i++) {
		double middle = (within + beyond) / 2;
		double excess = (middle - count) / count;
		double deviance = 2 * count * (excess - log1p(excess));

		*(deviance > limit * limit ? &beyond : &within) = middle;
	}
	return beyond;
}

static double mean_weight(struct op_share share)
{
	const struct op_tally whole = share.whole.tally;
	const struct group part = make_split(share).part;

	return part.count > 0 ? part.weight / part.count :
				(double)whole.weight / fmax(1, (double)whole.count);
}

static struct op_interval bound_weight(struct op_share share, struct op_share other, double limit)
{
	const struct group part = make_split(share).part;
	const double weight = (double)share.part.tally.weight, mean = mean_weight(share);
	/* As for a share, half a sample allows for counts being whole numbers. */
	const double fewer = part.count - 0.5, more = part.count + 0.5;
	const double far_above = more + 2 * limit * (sqrt(more) + limit);
	/* Where weights vary, the samples that this side missed may be as heavy as the other's. */
	const double missed = weights_vary(share.whole) ? fmax(mean, mean_weight(other)) : mean;

	if (!share.part.tally.weight)
		return (struct op_interval){ .high = missed *
						     poisson_bound(more, far_above, limit) };
	return (struct op_interval){
		.estimate = weight,
		.low = weight - mean * (part.count - poisson_bound(fewer, 0, limit)),
		.high = weight + missed * (poisson_bound(more, far_above, limit) - part.count),
	};
}

struct op_interval op_weight_change(struct op_share old, struct op_share new, double limit)
{
	return subtract(bound_weight(old, new, limit), bound_weight(new, old, limit));
}
