// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "libcollect/counts/count_table.h"
#include "tests/unit/unit.h"

enum { SERIES = 7, KEYS = 9000, SAMPLES = 400000 };

struct truth {
	uint64_t samples[SERIES][KEYS], excess[SERIES][KEYS];
};

/* The keys ascend, and differ in their high bytes too, as those of stacks do. */
static uint64_t key_number(uint64_t number)
{
	return number << 40 | (op_hash_u64(number) & 0xffff);
}

/* Record random samples, and note those that the table took. Returns how many it refused. */
static size_t record_random(struct op_count_table *table, struct truth *truth, uint64_t seed,
			    bool vary_weights)
{
	size_t refused = 0;

	for (uint64_t i = seed * SAMPLES; i < (seed + 1) * SAMPLES; i++) {
		const uint64_t random = op_hash_u64(i + 1);
		const uint32_t series = (uint32_t)(random % SERIES);
		const uint64_t number = (random >> 8) % (random >> 63 ? KEYS : 50);
		const uint32_t count = i % 1000 ? 1 : UINT32_MAX / 3;
		const int64_t excess = vary_weights && i % 3 ? (int64_t)(i % 11) - 5 : 0;

		if (!op_count_table_record(table, series, key_number(number), count, excess)) {
			refused++;
			continue;
		}
		truth->samples[series][number] += count;
		truth->excess[series][number] += (uint64_t)excess;
	}
	return refused;
}

static void assert_table_is(struct op_count_table *table, const struct truth *truth)
{
	size_t at = 0;

	assert_true(op_count_table_settle(table));
	for (uint32_t series = 0; series < SERIES; series++) {
		for (uint64_t number = 0; number < KEYS; number++) {
			uint64_t samples = 0, excess = 0;

			assert_int_equal(op_count_table_seek(table, series, key_number(number)),
					 at);
			for (; at < table->len && table->cells[at].series == series &&
			       table->cells[at].key == key_number(number);
			     at++) {
				samples += table->cells[at].count;
				excess += table->excess ? table->excess[at] : 0;
			}
			assert_int_equal(samples, truth->samples[series][number]);
			assert_int_equal(excess, truth->excess[series][number]);
		}
	}
	assert_int_equal(at, table->len);
}

TEST(counts_and_weights_are_exact_through_many_merges)
{
	static struct truth truth;
	struct op_count_table table = { 0 };

	assert_int_equal(record_random(&table, &truth, 0, false), 0);
	assert_table_is(&table, &truth);
	assert_null(table.excess);
	assert_int_equal(record_random(&table, &truth, 1, true), 0);
	assert_table_is(&table, &truth);
	op_count_table_release(&table);
}

static bool refuse(OP_UNUSED struct op_allowance *allowance, OP_UNUSED enum op_memory_use use,
		   OP_UNUSED size_t bytes)
{
	return false;
}

TEST(a_table_that_may_not_grow_loses_nothing_that_it_took)
{
	static struct truth truth;
	struct op_allowance allowance = { .credit[OP_MEMORY_COUNTS] = 300000, .ask = refuse };
	struct op_count_table table = { .allowance = &allowance };

	assert_in_range(record_random(&table, &truth, 0, true), SAMPLES / 4, SAMPLES / 2);
	assert_true(table.sealed);
	assert_in_range(op_count_table_bytes(&table), 1, 320000);
	assert_table_is(&table, &truth);
	table.allowance = NULL;
	table.sealed = false;
	assert_int_equal(record_random(&table, &truth, 1, true), 0);
	assert_table_is(&table, &truth);
	op_count_table_release(&table);
}

TEST(a_table_that_got_only_half_of_its_first_memory_still_counts)
{
	struct op_allowance allowance = { .ask = refuse };
	struct op_count_table table = { .cells = calloc(1, sizeof(*table.cells)),
					.capacity = 1,
					.allowance = &allowance };

	assert_true(op_count_table_record(&table, 0, 1, 1, 0));
	assert_true(op_count_table_settle(&table));
	assert_int_equal(table.len, 1);
	op_count_table_release(&table);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counts_and_weights_are_exact_through_many_merges),
		cmocka_unit_test(a_table_that_may_not_grow_loses_nothing_that_it_took),
		cmocka_unit_test(a_table_that_got_only_half_of_its_first_memory_still_counts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
