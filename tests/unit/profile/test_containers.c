// SPDX-License-Identifier: GPL-2.0-or-later
/* The sums and the name tables, against the slow and obvious way to get the same. */
#include "libformat/key_counts.h"
#include "libprofile/model/functions.h"
#include "tests/unit/unit.h"

enum { KEYS = 3000 };

TEST(test_counts_sum_by_key_in_bounded_memory)
{
	static uint64_t truth[KEYS];
	static struct op_entry batch[KEYS];
	struct op_key_counts counts = { 0 };
	uint64_t seed = 1;

	for (int window = 0; window < 400; window++) {
		size_t len = 0, stride = window % 7 ? 200 : 3;

		for (uint64_t key = next_random(&seed) % stride; key < KEYS;
		     key += 1 + next_random(&seed) % stride) {
			batch[len++] = (struct op_entry){ key, 1, 10 };
			truth[key]++;
		}
		assert_true(op_key_counts_add_sorted(&counts, batch, len));
		assert_true(op_key_counts_add(&counts, 5, (struct op_tally){ 2, 20 }));
		truth[5] += 2;
		assert_true(counts.entries.len + counts.pending.len < (size_t)2 * KEYS);
	}
	assert_true(op_key_counts_merge_pending(&counts));
	assert_int_equal(counts.entries.len, KEYS);
	for (size_t key = 0; key < KEYS; key++) {
		assert_int_equal(counts.entries.items[key].key, key);
		assert_int_equal(counts.entries.items[key].count, truth[key]);
		assert_int_equal(counts.entries.items[key].weight, 10 * truth[key]);
	}
	op_key_counts_deinit(&counts);
}

TEST(test_shares_come_from_weight_and_sums_never_wrap)
{
	struct op_tally sum = { UINT64_MAX - 1, 4 };

	assert_float_equal(op_tally_percent((struct op_tally){ 9, 1 }, (struct op_tally){ 10, 4 }),
			   25, 0);
	assert_float_equal(op_tally_percent((struct op_tally){ 9, 0 }, (struct op_tally){ 10, 0 }),
			   90, 0);
	assert_float_equal(op_tally_percent((struct op_tally){ 0 }, (struct op_tally){ 0 }), 0, 0);
	op_tally_add(&sum, (struct op_tally){ 5, 5 });
	assert_true(sum.count == UINT64_MAX && sum.weight == 9);
}

static const struct op_name names[] = {
	{ 100, 100, "outer" },
	{ 120, 10, "inner" },
	{ 120, 2, "innermost" },
	{ 300, 10, "__alias" },
	{ 300, 10, "alias" },
	{ 400, 0, "empty" },
	{ 500, 10, "again" },
	{ 505, 10, "again" },
	{ 600, 10, "old" },
	{ 600, 10, "new" },
	{ UINT64_MAX - 5, 100, "last" },
};

static const char *describe(const struct op_functions *functions, uint64_t key)
{
	const struct op_function_span *span = op_functions_find(functions, key);

	return !span ? "none" : span->function->name ?: "ambiguous";
}

static void fill(struct op_functions *functions, enum op_name_conflicts conflicts,
		 struct op_arena *arena)
{
	for (size_t i = 0; i < 1000 * OP_COUNT_OF(names); i++) {
		assert_true(op_functions_add(functions, &names[i * 7 % OP_COUNT_OF(names)]));
		assert_true(functions->all.len < 1100);
	}
	assert_true(op_functions_index(functions, conflicts, arena));
}

TEST(test_the_innermost_name_wins_except_in_rewritable_code)
{
	static const struct {
		uint64_t key;
		const char *expected[3]; /* by enum op_name_conflicts */
	} cases[] = {
		{ 99, { "none", "none", "none" } },
		{ 100, { "outer", "outer", "outer" } },
		{ 121, { "innermost", "innermost", "ambiguous" } },
		{ 122, { "inner", "inner", "ambiguous" } },
		{ 130, { "outer", "outer", "outer" } },
		{ 199, { "outer", "outer", "outer" } },
		{ 200, { "none", "none", "none" } },
		{ 305, { "alias", "alias", "ambiguous" } },
		{ 400, { "none", "none", "none" } },
		{ 507, { "again", "again", "again" } },
		{ 605, { "new", "ambiguous", "ambiguous" } },
		{ UINT64_MAX - 1, { "last", "last", "last" } },
	};
	struct op_arena arena = { 0 };

	for (enum op_name_conflicts conflicts = OP_NAMES_ALIASED; conflicts <= OP_NAMES_REWRITTEN;
	     conflicts++) {
		struct op_functions functions = { 0 };

		fill(&functions, conflicts, &arena);
		for (size_t i = 0; i < OP_COUNT_OF(cases); i++)
			assert_string_equal(describe(&functions, cases[i].key),
					    cases[i].expected[conflicts]);
		op_functions_deinit(&functions);
	}
	op_arena_deinit(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_counts_sum_by_key_in_bounded_memory),
		cmocka_unit_test(test_shares_come_from_weight_and_sums_never_wrap),
		cmocka_unit_test(test_the_innermost_name_wins_except_in_rewritable_code),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
