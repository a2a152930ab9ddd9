// SPDX-License-Identifier: GPL-2.0-or-later
/* Seeded profiles of known distributions: noise must not be marked, and real changes must be. */
#include <math.h>

#include "libprofile/compare/significance.h"
#include "tests/unit/unit.h"

enum { PAIRS = 200, MOST_ROWS = 500 };

enum weighting { EQUAL, EXPONENTIAL, RARE_ROWS_ARE_HEAVY };

struct distribution {
	size_t rows, samples;
	double first_share; /* of the samples; the other rows' shares fall off steeply */
	enum weighting weighting;
};

struct drawn {
	struct op_weighted_tally rows[MOST_ROWS], whole;
};

static double uniform(uint64_t *seed)
{
	return ((double)next_random(seed) + 0.5) / 2147483648.0;
}

static struct drawn draw(struct distribution from, uint64_t *seed)
{
	struct op_tally tallies[MOST_ROWS] = { 0 };
	struct drawn drawn = { 0 };

	for (size_t i = 0; i < from.samples; i++) {
		size_t row = uniform(seed) < from.first_share ?
				     0 :
				     (size_t)pow((double)from.rows, uniform(seed));
		double weight = 1000;

		if (from.weighting != EQUAL)
			weight *= -log(uniform(seed));
		if (from.weighting == RARE_ROWS_ARE_HEAVY && row >= from.rows - 2)
			weight *= 100000;
		op_tally_add(&tallies[row], (struct op_tally){ 1, (uint64_t)weight + 1 });
	}
	for (size_t row = 0; row < from.rows; row++) {
		op_weighted_tally_add(&drawn.rows[row], tallies[row]);
		op_weighted_tally_add(&drawn.whole, tallies[row]);
	}
	return drawn;
}

static struct op_interval change_of(const struct drawn *old, const struct drawn *new, size_t row,
				    double limit)
{
	return op_share_change((struct op_share){ old->rows[row], old->whole },
			       (struct op_share){ new->rows[row], new->whole }, limit);
}

TEST(test_noise_is_marked_in_at_most_5_percent_of_pairs)
{
	static const struct distribution cases[] = {
		{ 2, 10000, 0.5, EQUAL },
		{ 50, 10000, 0.3, EQUAL },
		{ 500, 1000, 0.3, EQUAL },
		{ 10, 8, 0.3, EQUAL },
		{ 50, 3000, 0.3, EXPONENTIAL },
		{ 10, 30, 0.3, EXPONENTIAL },
		{ 100, 1000, 0.3, RARE_ROWS_ARE_HEAVY },
		{ 10, 3000, 0.3, RARE_ROWS_ARE_HEAVY },
	};
	uint64_t seed = 1;

	for (size_t i = 0; i < OP_COUNT_OF(cases); i++) {
		struct distribution longer = cases[i];
		double limit = op_noise_limit(longer.rows);
		size_t marked = 0;

		for (size_t pair = 0; pair < PAIRS; pair++) {
			longer.samples = cases[i].samples * (pair % 2 ? 3 : 1);
			struct drawn old = draw(cases[i], &seed), new = draw(longer, &seed);
			bool any = false;

			for (size_t row = 0; row < longer.rows; row++)
				any |= op_beyond_noise(change_of(&old, &new, row, limit));
			marked += any;
		}
		print_message("case %zu: %zu of %d pairs marked\n", i, marked, PAIRS);
		assert_in_range(marked, 0, PAIRS / 20);
	}
}

TEST(test_a_5_point_shift_in_10000_samples_is_found)
{
	double limit = op_noise_limit(50);
	size_t found = 0, covered = 0;
	uint64_t seed = 2;

	for (size_t pair = 0; pair < PAIRS; pair++) {
		struct drawn old = draw((struct distribution){ 50, 10000, 0.45, EQUAL }, &seed);
		struct drawn new = draw((struct distribution){ 50, 10000, 0.50, EQUAL }, &seed);
		struct op_interval change = change_of(&old, &new, 0, limit);

		found += change.low > 0;
		covered += change.low < 5 && change.high > 5;
	}
	print_message("found in %zu of %d pairs\n", found, PAIRS);
	assert_in_range(found, PAIRS - 2, PAIRS);
	assert_in_range(covered, PAIRS - 2, PAIRS);
}

/* The samples of a fixed amount of work: their number varies too, as a Poisson count does. */
static struct drawn draw_time(struct distribution from, uint64_t *seed)
{
	double left = (double)from.samples;

	for (from.samples = 0; (left += log(uniform(seed))) > 0;)
		from.samples++;
	from.samples = OP_MAX(from.samples, 1);
	return draw(from, seed);
}

static struct op_interval time_change_of(const struct drawn *old, const struct drawn *new,
					 size_t row, double limit)
{
	return op_weight_change((struct op_share){ old->rows[row], old->whole },
				(struct op_share){ new->rows[row], new->whole }, limit);
}

TEST(test_noise_moves_a_time_in_at_most_5_percent_of_pairs)
{
	static const struct distribution cases[] = {
		{ 2, 3000, 0.5, EQUAL },      { 100, 1000, 0.3, EQUAL },
		{ 10, 8, 0.3, EQUAL },	      { 50, 1000, 0.3, EXPONENTIAL },
		{ 10, 30, 0.3, EXPONENTIAL }, { 50, 1000, 0.3, RARE_ROWS_ARE_HEAVY },
	};
	uint64_t seed = 3;

	for (size_t i = 0; i < OP_COUNT_OF(cases); i++) {
		double limit = op_noise_limit(cases[i].rows);
		size_t marked = 0;

		for (size_t pair = 0; pair < PAIRS; pair++) {
			struct drawn old = draw_time(cases[i], &seed);
			struct drawn new = draw_time(cases[i], &seed);
			bool any = false;

			for (size_t row = 0; row < cases[i].rows; row++)
				any |= op_beyond_noise(time_change_of(&old, &new, row, limit));
			marked += any;
		}
		print_message("case %zu: %zu of %d pairs marked\n", i, marked, PAIRS);
		assert_in_range(marked, 0, PAIRS / 20);
	}
}

TEST(test_a_row_that_slowed_by_a_fifth_is_found_and_no_other)
{
	double limit = op_noise_limit(50);
	size_t found = 0, covered = 0, others = 0;
	uint64_t seed = 4;

	for (size_t pair = 0; pair < PAIRS; pair++) {
		struct drawn old = draw_time((struct distribution){ 50, 5000, 0.6, EQUAL }, &seed);
		struct drawn new =
			draw_time((struct distribution){ 50, 5600, 3600 / 5600.0, EQUAL }, &seed);
		struct op_interval change = time_change_of(&old, &new, 0, limit);

		found += change.low > 0;
		covered += change.low < 600 * 1001 && change.high > 600 * 1001;
		others += op_beyond_noise(time_change_of(&old, &new, 1, limit));
	}
	print_message("found in %zu of %d pairs\n", found, PAIRS);
	assert_in_range(found, PAIRS - 2, PAIRS);
	assert_in_range(covered, PAIRS - 2, PAIRS);
	assert_in_range(others, 0, 2);
}

static struct op_share share(struct op_tally part, struct op_tally rest)
{
	struct op_share result = { 0 };

	op_weighted_tally_add(&result.part, part);
	result.whole = result.part;
	op_weighted_tally_add(&result.whole, rest);
	return result;
}

static struct op_interval change(struct op_tally old, struct op_tally new, struct op_tally rest)
{
	return op_share_change(share(old, rest), share(new, rest), op_noise_limit(1));
}

#define TALLY(count, weight) ((struct op_tally){ count, weight })

TEST(test_a_few_heavy_samples_prove_nothing)
{
	struct op_interval grown = change(TALLY(0, 0), TALLY(3, 3000000), TALLY(1000, 1000));

	assert_true(grown.estimate > 99);
	assert_false(op_beyond_noise(grown));
	assert_false(op_beyond_noise(change(TALLY(3, 3000000), TALLY(0, 0), TALLY(1000, 1000))));
	assert_false(op_beyond_noise(change(TALLY(1, 1), TALLY(0, 0), TALLY(1, 1))));
}

TEST(test_many_samples_that_grew_heavier_are_found)
{
	assert_true(change(TALLY(500, 500), TALLY(500, 1500), TALLY(500, 500)).low > 10);
	assert_true(change(TALLY(500, 500), TALLY(500, 500000000), TALLY(500, 500)).low > 40);
	assert_true(change(TALLY(1, 1), TALLY(500, 600), TALLY(500, 550)).low > 40);
}

TEST(test_the_interval_is_the_textbook_one_for_large_counts)
{
	struct op_interval found = op_share_change(share(TALLY(30000, 0), TALLY(70000, 0)),
						   share(TALLY(35000, 0), TALLY(65000, 0)), 2);
	double margin = 200 * sqrt((0.3 * 0.7 + 0.35 * 0.65) / 100000);

	assert_true(fabs(found.low - (5 - margin)) < 0.002);
	assert_true(fabs(found.high - (5 + margin)) < 0.002);
	assert_true(fabs(op_noise_limit(1) - 2.5758) < 0.0001);
	assert_true(fabs(op_noise_limit(100) - 3.8906) < 0.0001);
}

TEST(test_a_time_has_the_textbook_interval_whatever_the_periods)
{
	struct op_interval found = op_weight_change(share(TALLY(40000, 400000), TALLY(1, 10)),
						    share(TALLY(250000, 500000), TALLY(1, 2)), 2);
	double margin = 2 * sqrt(40000 * 10 * 10 + 250000 * 2 * 2);

	assert_true(fabs(found.estimate - 100000) < 0.5);
	assert_true(fabs(found.low - (100000 - margin)) < margin / 100);
	assert_true(fabs(found.high - (100000 + margin)) < margin / 100);
	/* A coarse recording could well have missed what a fine one saw 50 times. */
	found = op_weight_change(share(TALLY(0, 0), TALLY(10, 1000)),
				 share(TALLY(50, 50), TALLY(1000, 1000)), 2);
	assert_false(op_beyond_noise(found));
}

TEST(test_extreme_counts_give_finite_bounds)
{
	static const uint64_t sizes[] = { 0, 1, UINT64_C(1) << 53, UINT64_MAX };

	for (size_t i = 0; i < 256; i++) {
		struct op_interval found =
			change(TALLY(sizes[i & 3], sizes[i >> 2 & 3]), TALLY(1, 1),
			       TALLY(sizes[i >> 4 & 3], sizes[i >> 6]));

		assert_true(isfinite(found.low) && isfinite(found.high));
		assert_true(found.low <= found.estimate && found.estimate <= found.high);
		found = op_weight_change(
			share(TALLY(sizes[i & 3], sizes[i >> 2 & 3]), TALLY(1, 1)),
			share(TALLY(sizes[i >> 4 & 3], sizes[i >> 6]), TALLY(1, 1)), 3);
		assert_true(isfinite(found.low) && isfinite(found.high));
		assert_true(found.low <= found.estimate && found.estimate <= found.high);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_noise_is_marked_in_at_most_5_percent_of_pairs),
		cmocka_unit_test(test_a_5_point_shift_in_10000_samples_is_found),
		cmocka_unit_test(test_noise_moves_a_time_in_at_most_5_percent_of_pairs),
		cmocka_unit_test(test_a_row_that_slowed_by_a_fifth_is_found_and_no_other),
		cmocka_unit_test(test_a_time_has_the_textbook_interval_whatever_the_periods),
		cmocka_unit_test(test_a_few_heavy_samples_prove_nothing),
		cmocka_unit_test(test_many_samples_that_grew_heavier_are_found),
		cmocka_unit_test(test_the_interval_is_the_textbook_one_for_large_counts),
		cmocka_unit_test(test_extreme_counts_give_finite_bounds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
