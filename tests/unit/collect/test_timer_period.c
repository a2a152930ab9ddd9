// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/perf/timer_period.h"
#include "tests/unit/unit.h"

enum { SAMPLES = 2000 };

/* How many samples fall in the first half of the load's period. */
static uint64_t first_half(uint64_t period, uint64_t load, uint64_t phase)
{
	uint64_t hits = 0;

	for (uint64_t i = 0; i < SAMPLES; i++)
		hits += (phase + i * period) % load < load / 2;
	return hits;
}

TEST(a_periodic_load_gets_its_true_shares_at_any_frequency)
{
	uint64_t seed = 1;

	for (uint64_t hz = 50; hz <= 10000; hz += hz < 1100 ? 3 : 100) {
		const uint64_t asked = OP_NS_PER_SECOND / hz;
		const uint64_t period = op_timer_period(asked, next_random(&seed));
		const uint64_t loads[] = { asked, asked * 2, asked / 2, OP_NS_PER_MS,
					   10 * OP_NS_PER_MS };

		assert_in_range(period, asked - asked / 50, asked + asked / 50);
		for (size_t i = 0; i < OP_COUNT_OF(loads); i++)
			assert_in_range(first_half(period, loads[i], next_random(&seed)),
					SAMPLES * 47 / 100, SAMPLES * 53 / 100);
	}
}

TEST(it_is_never_shorter_than_the_kernel_allows)
{
	for (uint64_t random = 0; random < 100; random++)
		assert_in_range(op_timer_period(10000, random), 10001, 10200);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_periodic_load_gets_its_true_shares_at_any_frequency),
		cmocka_unit_test(it_is_never_shorter_than_the_kernel_allows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
