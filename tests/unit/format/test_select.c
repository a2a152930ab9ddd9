// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/select/select.h"
#include "libutil/cleanup.h"
#include "libutil/hash.h"
#include "tests/unit/format/memory_input.h"

enum { ALL = (1 << PARTS) - 1, EXPIRED = 1 << PARTS, MAX_INPUTS = 1000, FLUSHES = 16 };
#define RUNS 2

#define MEMORY OP_AUTO(memory_deinit) struct memory
#define INPUTS OP_AUTO(inputs_deinit) struct inputs

struct inputs {
	OP_ARRAY(struct memory) list;
};

static void inputs_deinit(struct inputs *inputs)
{
	for (size_t i = 0; i < inputs->list.len; i++)
		memory_deinit(&inputs->list.items[i]);
	op_array_deinit(&inputs->list);
}

/* The true sample count of these flushes in the parts of @mask. One count in four is zero. */
static uint64_t truth(uint8_t run, uint64_t first, uint64_t last, unsigned int mask)
{
	uint64_t sum = 0;

	for (uint64_t flush = first; flush <= last; flush++) {
		for (unsigned int part = 0; part < PARTS; part++) {
			uint64_t hash = op_hash_u64(flush << 16 | (unsigned int)run << 8 | part);

			sum += mask >> part & 1 && hash % 4 ? hash % 997 : 0;
		}
	}
	return sum;
}

/*
 * Give input @index a window with the true counts of the parts in @mask, or with no samples if
 * @mask has EXPIRED.
 */
static void give(struct inputs *inputs, size_t index, uint8_t run, uint64_t first, uint64_t last,
		 unsigned int mask)
{
	while (inputs->list.len <= index)
		assert_true(op_array_push(&inputs->list, memory_make()));

	struct memory *memory = &inputs->list.items[index];
	struct memory_window window = { { { { run } }, first, last },
					.stored = truth(run, first, last, ALL) };

	window.expired = mask == EXPIRED ? window.stored : 0;
	assert_true(op_array_push(&memory->windows, window));
	for (int image = 0; image < PARTS / 2; image++) {
		struct memory_block block = { .range = window.range, .image = (uint8_t)image };

		for (int cpu = 0; cpu < 2; cpu++)
			block.counts[cpu] = truth(run, first, last, mask & 1U << (2 * image + cpu));
		assert_true(op_array_push(&memory->blocks, block));
	}
}

static int try_select(struct inputs *inputs, struct op_span span, struct op_error *err,
		      struct memory *out)
{
	struct op_input *list[MAX_INPUTS];

	for (size_t i = 0; i < inputs->list.len; i++)
		list[i] = &inputs->list.items[i].input;
	return op_select(list, inputs->list.len, span, &out->sink, err);
}

static struct memory select_span(struct inputs *inputs, struct op_span span)
{
	struct memory out = memory_make();
	struct op_error err;

	assert_ok(try_select(inputs, span, &err, &out));
	return out;
}

static struct op_span flushes(int64_t begin, int64_t end)
{
	return (struct op_span){ .since = 1000 + 10 * begin, .until = 1000 + 10 * end };
}

static uint64_t seen(const struct memory *memory, unsigned int mask)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < memory->blocks.len; i++) {
		const struct memory_block *block = &memory->blocks.items[i];

		for (int cpu = 0; cpu < 2; cpu++)
			sum += mask >> (2 * block->image + cpu) & 1 ? block->counts[cpu] : 0;
	}
	return sum;
}

static struct memory_window sum_windows(const struct memory *memory)
{
	struct memory_window sum = { 0 };

	for (size_t i = 0; i < memory->windows.len; i++) {
		sum.stored += memory->windows.items[i].stored;
		sum.expired += memory->windows.items[i].expired;
	}
	return sum;
}

TEST(separate_inputs_are_read_once_or_never)
{
	INPUTS inputs = { 0 };

	for (size_t i = 0; i < MAX_INPUTS; i++)
		give(&inputs, i, 0, i, i, ALL);
	MEMORY out = select_span(&inputs, flushes(100, 900));

	assert_int_equal(seen(&out, ALL), truth(0, 100, 899, ALL));
	for (size_t i = 0; i < MAX_INPUTS; i++)
		assert_int_equal(inputs.list.items[i].data_reads, i >= 100 && i < 900);
}

TEST(an_overlap_costs_the_other_inputs_nothing)
{
	INPUTS inputs = { 0 };

	for (size_t i = 0; i < 5; i++)
		give(&inputs, i, 0, i / 2, i / 2, ALL);
	give(&inputs, 5, 1, 0, 0, ALL);
	MEMORY out = select_span(&inputs, flushes(1, 3));

	assert_int_equal(seen(&out, ALL), truth(0, 1, 2, ALL));
	assert_int_equal(inputs.list.items[0].data_reads + inputs.list.items[5].data_reads, 0);
	assert_int_equal(inputs.list.items[4].data_reads, 1);
	assert_false(out.has_run[1]);
}

TEST(a_touching_span_takes_the_window_that_it_starts_in)
{
	INPUTS inputs = { 0 };

	for (uint64_t first = 0; first < 8; first += 2)
		give(&inputs, 0, 0, first, first + 1, ALL);
	struct op_span span = flushes(3, 6);
	MEMORY starting = select_span(&inputs, span);

	span.touching = true;
	MEMORY touching = select_span(&inputs, span);

	assert_int_equal(seen(&starting, ALL), truth(0, 4, 5, ALL));
	assert_int_equal(seen(&touching, ALL), truth(0, 2, 5, ALL));
}

TEST(finer_windows_stand_only_where_they_tile)
{
	INPUTS inputs = { 0 };

	give(&inputs, 0, 0, 0, 3, ALL);
	give(&inputs, 1, 0, 0, 0, ALL);
	give(&inputs, 1, 0, 1, 1, ALL);
	give(&inputs, 1, 0, 2, 2, ALL);
	MEMORY coarse = select_span(&inputs, OP_ALL_TIME);

	give(&inputs, 2, 0, 2, 3, ALL);
	MEMORY fine = select_span(&inputs, OP_ALL_TIME);
	MEMORY part = select_span(&inputs, flushes(1, 2));

	assert_int_equal(coarse.windows.len, 1);
	assert_int_equal(fine.windows.len, 3);
	assert_int_equal(seen(&coarse, ALL), truth(0, 0, 3, ALL));
	assert_int_equal(seen(&fine, ALL), truth(0, 0, 3, ALL));
	assert_int_equal(seen(&part, ALL), truth(0, 1, 1, ALL));
}

TEST(a_partial_overlap_is_refused_before_anything_is_yielded)
{
	INPUTS inputs = { 0 };
	MEMORY out = memory_make();
	struct op_error err;

	give(&inputs, 0, 0, 0, 2, ALL);
	give(&inputs, 1, 0, 2, 3, ALL);
	inputs.list.items[1].input.name = "odd";
	assert_int_equal(try_select(&inputs, OP_ALL_TIME, &err, &out), -EBADMSG);
	assert_non_null(
		strstr(err.message, "0-2 in memory overlap flushes 2-3 of the same run in odd"));
	assert_int_equal(out.windows.len, 0);
}

TEST(a_block_cut_off_from_its_windows_never_counts_twice)
{
	for (size_t copies = 1; copies <= 2; copies++) {
		INPUTS inputs = { 0 };
		MEMORY out = memory_make();
		struct op_error err;

		give(&inputs, 0, 0, 2, 3, ALL);
		for (size_t i = 1; i <= copies; i++) {
			give(&inputs, i, 0, 0, 3, ALL);
			inputs.list.items[i].windows.items[0].range.last = 1;
		}
		assert_int_equal(try_select(&inputs, OP_ALL_TIME, &err, &out), -EBADMSG);
	}
}

/*
 * For each flush, the mask of the parts that some input holds. The EXPIRED bit is set if any window
 * covers the flush.
 */
struct coverage {
	unsigned int masks[RUNS][FLUSHES];
};

/*
 * Give the inputs random windows of 1, 4 and 16 flushes. Some are omitted, some expired and some
 * filtered.
 */
static void give_random(struct inputs *inputs, uint64_t *seed, bool filtered, struct coverage *held)
{
	size_t index = inputs->list.len;

	for (uint8_t run = 0; run < RUNS; run++) {
		for (uint64_t first = 0, len; first < FLUSHES; first += len) {
			for (len = FLUSHES; len > 1 && (first % len || next_random(seed) % 4);)
				len /= 4;
			unsigned int mask = filtered ? next_random(seed) & ALL : ALL;
			uint64_t fate = next_random(seed) % 8;

			if (fate == 0)
				continue;
			give(inputs, index, run, first, first + len - 1,
			     fate == 1 ? EXPIRED : mask);
			for (uint64_t i = first; i < first + len; i++)
				held->masks[run][i] |= EXPIRED | (fate == 1 ? 0 : mask);
		}
	}
}

static void assert_true_totals(const struct memory *out, const struct coverage *held, bool filtered)
{
	struct memory_window sum = sum_windows(out);
	uint64_t stored = 0;

	for (unsigned int part = 1; part < ALL; part *= 2) {
		uint64_t expected = 0;

		for (uint8_t run = 0; run < RUNS; run++) {
			for (uint64_t i = 0; i < FLUSHES; i++) {
				expected += truth(run, i, i, held->masks[run][i] & part);
				stored += held->masks[run][i] ? truth(run, i, i, part) : 0;
			}
		}
		assert_int_equal(seen(out, part), expected);
	}
	assert_int_equal(sum.stored, stored);
	assert_in_range(seen(out, ALL) + sum.expired, filtered ? 0 : stored, stored);
}

TEST(any_subset_repetition_or_coarsening_gives_the_true_totals)
{
	for (uint64_t round = 0; round < 2000; round++) {
		INPUTS inputs = { 0 };
		INPUTS imported = { 0 };
		struct coverage held = { 0 };
		uint64_t seed = round;
		bool filtered = round % 2;

		for (uint64_t i = 0; i <= round % 5; i++)
			give_random(&inputs, &seed, filtered, &held);

		int64_t cut = (int64_t)(next_random(&seed) % FLUSHES);
		MEMORY before = select_span(&inputs, flushes(0, cut));
		MEMORY after = select_span(&inputs, flushes(cut, FLUSHES));
		struct memory whole = select_span(&inputs, OP_ALL_TIME);

		assert_true_totals(&whole, &held, filtered);
		assert_int_equal(seen(&before, ALL) + seen(&after, ALL), seen(&whole, ALL));

		/* The result is an input like any other, as when more is imported into it. */
		assert_true(op_array_push(&imported.list, whole));
		give_random(&imported, &seed, filtered, &held);
		MEMORY again = select_span(&imported, OP_ALL_TIME);

		assert_true_totals(&again, &held, filtered);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(separate_inputs_are_read_once_or_never),
		cmocka_unit_test(an_overlap_costs_the_other_inputs_nothing),
		cmocka_unit_test(a_touching_span_takes_the_window_that_it_starts_in),
		cmocka_unit_test(finer_windows_stand_only_where_they_tile),
		cmocka_unit_test(a_partial_overlap_is_refused_before_anything_is_yielded),
		cmocka_unit_test(a_block_cut_off_from_its_windows_never_counts_twice),
		cmocka_unit_test(any_subset_repetition_or_coarsening_gives_the_true_totals),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
