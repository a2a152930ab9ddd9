// SPDX-License-Identifier: GPL-2.0-or-later
#include "libutil/dict.h"
#include "libutil/intmap.h"
#include "libutil/macros.h"
#include "tests/unit/unit.h"

TEST(a_dict_agrees_with_a_plain_table)
{
	struct op_dict dict = { .value_size = sizeof(uint64_t) };
	uint64_t *places[20][200] = { 0 }, counts[20][200] = { 0 }, seed = 1;
	size_t len = 0;

	for (int step = 0; step < 20000; step++) {
		/* Keys that are mostly NULs, and prefixes of each other. */
		size_t size = next_random(&seed) % 20;
		uint8_t key[20] = { size ? (uint8_t)(next_random(&seed) % 200) : 0 };
		uint64_t **place = &places[size][key[0]];
		bool added;

		assert_ptr_equal(op_dict_find(&dict, key, size), *place);
		uint64_t *value = op_dict_add(&dict, key, size, &added);

		assert_int_equal(added, !*place);
		if (added) {
			assert_int_equal(op_dict_entry_of(value)->index, len);
			assert_ptr_equal(op_dict_at(&dict, len++), value);
			*place = value;
		}
		assert_ptr_equal(value, *place);
		assert_int_equal((*value)++, counts[size][key[0]]++);
	}
	assert_int_equal(op_dict_len(&dict), len);
	op_dict_deinit(&dict);
	assert_null(op_dict_find(&dict, "", 0));
	assert_ptr_equal(op_dict_intern(&dict, "text"), op_dict_intern(&dict, (char[]){ "text" }));
	op_dict_deinit(&dict);
}

static bool is_value(void *value, void *context)
{
	return value == context;
}

TEST(an_intmap_agrees_with_a_plain_table)
{
	enum { KEYS = 300 };
	struct op_intmap map = { 0 };
	void *model[KEYS] = { 0 };
	char values[3];
	uint64_t seed = 2;

	for (int step = 0; step < 5000; step++) {
		uint64_t key = next_random(&seed) % KEYS, action = next_random(&seed) % 100;
		void *value = &values[next_random(&seed) % sizeof(values)];
		size_t len = 0;

		if (action == 0) {
			op_intmap_remove_if(&map, is_value, value);
		} else if (action < 30) {
			assert_ptr_equal(op_intmap_remove(&map, key << 40), model[key]);
			model[key] = NULL;
		} else {
			assert_true(op_intmap_put(&map, key << 40, value));
			model[key] = value;
		}
		for (key = 0; key < KEYS; key++) {
			if (action == 0 && model[key] == value)
				model[key] = NULL;
			assert_ptr_equal(op_intmap_get(&map, key << 40), model[key]);
			len += model[key] != NULL;
		}
		assert_int_equal(map.len, len);
	}
	op_intmap_deinit(&map);
}

TEST(an_array_grows_sorts_and_is_searched)
{
	OP_ARRAY(uint64_t) array = { 0 };

	for (uint64_t i = 0; i < 1000; i++)
		assert_true(op_array_push(&array, i * 7 % 100 * 2));
	assert_int_equal(op_sort_unique_u64(array.items, array.len), 100);
	for (uint64_t value = 0; value <= 200; value++)
		assert_int_equal(op_lower_bound_u64(array.items, 100, value), (value + 1) / 2);
	assert_int_equal(op_sort_unique_u64(NULL, 0), 0);
	op_array_deinit(&array);
}

TEST(numbers_sort_as_with_qsort_whichever_bytes_vary)
{
	uint64_t ours[500], theirs[500];

	for (uint64_t round = 0; round < 500; round++) {
		const size_t count = (size_t)round + 1;
		const uint64_t mask =
			op_hash_u64(round) & UINT64_MAX << round % 8 * 8 >> round % 61;
		size_t distinct = 1;

		for (size_t i = 0; i < count; i++)
			ours[i] = theirs[i] = op_hash_u64(round << 32 | i) | ~mask;
		qsort(theirs, count, sizeof(*theirs), op_compare_u64);
		for (size_t i = 1; i < count; i++) {
			if (theirs[i] != theirs[distinct - 1])
				theirs[distinct++] = theirs[i];
		}
		assert_int_equal(op_sort_unique_u64(ours, count), distinct);
		assert_memory_equal(ours, theirs, distinct * sizeof(*ours));
	}
}

static void assert_sorts_stably(size_t count)
{
	struct {
		uint64_t key, place, check;
	} items[1000];

	for (uint64_t i = 0; i < count; i++) {
		items[i].key = op_hash_u64(i) & 0x30300000003;
		items[i].place = i;
		items[i].check = items[i].key ^ i;
	}
	op_sort_by_u64(items, count, sizeof(*items));
	for (size_t i = 1; i < count; i++) {
		assert_int_equal(items[i].check, items[i].key ^ items[i].place);
		assert_true(items[i - 1].key == items[i].key ? items[i - 1].place < items[i].place :
							       items[i - 1].key < items[i].key);
	}
}

TEST(items_sort_whole_and_equal_ones_keep_their_order)
{
	for (size_t count = 2; count <= 1000; count += count < 40 ? 1 : 320)
		assert_sorts_stably(count);
}

TEST(an_arena_gives_aligned_zeroed_memory_that_stays)
{
	struct op_arena arena = { 0 };
	const char *first = op_arena_strdup(&arena, "first");

	for (size_t size = 1; size < 200000; size += size / 2 + 1) {
		char *bytes = op_arena_alloc(&arena, size, 1);

		assert_int_equal((uintptr_t)bytes % 8, 0);
		assert_true(!bytes[0] && !memcmp(bytes, bytes + 1, size - 1));
		memset(bytes, 0xff, size);
	}
	assert_null(op_arena_alloc(&arena, SIZE_MAX / 2, 4));
	assert_string_equal(first, "first");
	op_arena_deinit(&arena);
}

TEST(a_search_finds_every_boundary_and_stays_in_range)
{
	for (size_t count = 0; count <= 70; count++) {
		for (size_t boundary = 0; boundary <= count; boundary++) {
			size_t probes = 0, outside = 0;
			/* Any value but zero is true, as in a condition. */
			const size_t found = OP_SEARCH(
				i, count, (probes++, outside += i >= count, i < boundary ? 6 : 0));

			assert_int_equal(found, boundary);
			assert_int_equal(outside, 0);
			assert_in_range(probes, 0, 7);
		}
	}
	assert_int_equal(OP_SEARCH(i, SIZE_MAX, i < SIZE_MAX - 1), SIZE_MAX - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_dict_agrees_with_a_plain_table),
		cmocka_unit_test(an_intmap_agrees_with_a_plain_table),
		cmocka_unit_test(an_array_grows_sorts_and_is_searched),
		cmocka_unit_test(a_search_finds_every_boundary_and_stays_in_range),
		cmocka_unit_test(items_sort_whole_and_equal_ones_keep_their_order),
		cmocka_unit_test(numbers_sort_as_with_qsort_whichever_bytes_vary),
		cmocka_unit_test(an_arena_gives_aligned_zeroed_memory_that_stays),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
