// SPDX-License-Identifier: GPL-2.0-or-later
/* Which rows of two made-up profiles are paired, and which are marked. */
#include <inttypes.h>

#include "libprofile/compare/compare.h"
#include "libprofile/compare/sides.h"
#include "libprofile/load.h"
#include "libprofile/views/sort.h"
#include "libutil/buffer.h"
#include "tests/unit/profile/made_up.h"
#include "tests/unit/unit.h"

#define PROGRAM(at, letter) .app = (at), .app_build = (letter), .path = (at), .build = (letter)
#define LIBRARY(at, letter, of) .app = (of), .path = (at), .build = (letter)

static struct {
	struct op_profile *profiles[OP_SIDES];
	struct op_table sides[OP_SIDES], table;
	struct op_comparison comparison;
	struct op_buffer text;
	struct op_error err;
} fixture;

static int clean_up(OP_UNUSED void **state)
{
	op_table_deinit(&fixture.table);
	op_comparison_deinit(&fixture.comparison);
	for (int side = 0; side < OP_SIDES; side++) {
		op_table_deinit(&fixture.sides[side]);
		op_profile_destroy(fixture.profiles[side]);
	}
	op_buffer_deinit(&fixture.text);
	memset(&fixture, 0, sizeof(fixture));
	return 0;
}

static void load(struct made_up data, enum op_side side, enum op_grouping grouping)
{
	OP_AUTO(op_specs_deinit) struct op_specs specs = { 0 };
	struct op_profile_options options = { .spec = specs.sides, .detail = OP_DETAIL_ADDRESSES };
	struct op_input *input = &data.input;
	struct op_error err;

	assert_ok(op_specs_parse(NULL, 0, &err, &specs));
	assert_ok(op_profile_load(&input, 1, &options, &err, &fixture.profiles[side]));
	assert_ok(op_table_build(fixture.profiles[side],
				 &(struct op_table_options){ .grouping = grouping }, &err,
				 &fixture.sides[side]));
}

static void describe(const struct op_row *row)
{
	const struct op_difference *change = op_row_compared(row)->changes;

	op_buffer_printf(&fixture.text, "%s %" PRIu64 ">%" PRIu64 "%s; ", op_row_symbol(row),
			 change->sides[OP_OLD].tally.count, change->sides[OP_NEW].tally.count,
			 op_difference_significant(change, OP_CHANGE_OF_SHARE) ? "*" : "");
}

/* The innermost rows as "NAME OLD>NEW; ", with a star if marked; or the error. */
static const char *compare(struct made_up old, struct made_up new, enum op_grouping grouping)
{
	load(old, OP_OLD, grouping);
	load(new, OP_NEW, grouping);
	if (op_compare(fixture.sides, NULL, &fixture.err, &fixture.comparison, &fixture.table) < 0)
		return fixture.err.message;
	op_table_sort(&fixture.table, (struct op_sort_order){ 0 });
	for (size_t i = 0; i < fixture.table.rows.len; i++) {
		const struct op_row *row = fixture.table.rows.items[i];

		if (row->image_ref)
			describe(row);
		for (size_t child = 0; child < row->children.len; child++)
			describe(row->children.items[child]);
	}
	return op_buffer_text(&fixture.text);
}

TEST(test_a_rebuilt_and_moved_program_pairs_by_name)
{
	static const struct op_name old_names[] = { { 0, 8, "a" }, { 8, 8, "b" }, { 16, 8, "c" } };
	static const struct op_name new_names[] = { { 0, 8, "b" }, { 8, 8, "d" }, { 16, 8, "a" } };
	static const struct sample before[] = { { PROGRAM("/v1/x", '1'), .key = 1, .count = 600 },
						{ PROGRAM("/v1/x", '1'), .key = 9, .count = 400 },
						{ PROGRAM("/v1/x", '1'), .key = 17, .count = 2 } };
	static const struct sample after[] = { { PROGRAM("/v2/x", '2'), .key = 1, .count = 410 },
					       { PROGRAM("/v2/x", '2'), .key = 9, .count = 290 },
					       { PROGRAM("/v2/x", '2'), .key = 17, .count = 300 } };
	struct made_up old = MADE_UP(before), new = MADE_UP(after);

	old.names = old_names;
	new.names = new_names;
	old.name_count = new.name_count = 3;
	assert_string_equal(compare(old, new, OP_BY_FUNCTION),
			    "b 400>410; a 600>300*; d 0>290*; c 2>0; ");
}

TEST(test_paths_pair_first_and_ambiguous_base_names_never)
{
	static const struct sample before[] = { { PROGRAM("/a/x", '1'), .count = 1 },
						{ PROGRAM("/a/x", '2'), .count = 8 },
						{ PROGRAM("/b/x", '3'), .count = 7 },
						{ PROGRAM("/a/y", '4'), .count = 3 },
						{ PROGRAM("/b/y", '5'), .count = 2 } };
	static const struct sample after[] = { { PROGRAM("/a/x", '3'), .count = 8 },
					       { PROGRAM("/c/x", '1'), .count = 6 },
					       { PROGRAM("/c/y", '4'), .count = 4 } };

	assert_string_equal(compare(MADE_UP(before), MADE_UP(after), OP_BY_IMAGE),
			    "/a/x 9>8; /c/x 7>6; /c/y 0>4; /a/y 3>0; /b/y 2>0; ");
}

TEST(test_anonymous_code_pairs_across_processes)
{
	static const struct sample before[] = { { LIBRARY("anon (1)", 'J', "/vm"), .count = 500 } };
	static const struct sample after[] = { { LIBRARY("anon (2)", 'J', "/vm"), .count = 400 } };

	assert_string_equal(compare(MADE_UP(before), MADE_UP(after), OP_BY_IMAGE),
			    "anon 500>400; ");
}

TEST(test_different_nesting_is_no_change)
{
	static const struct sample samples[] = { { PROGRAM("/x", 'x'), .count = 500 },
						 { LIBRARY("/libc", 'c', "/x"), .count = 300 } };
	struct made_up flat = MADE_UP(samples);

	flat.separate = "none";
	assert_string_equal(compare(MADE_UP(samples), flat, OP_BY_IMAGE),
			    "/x 500>500; /libc 300>300; ");
}

TEST(test_different_events_are_refused)
{
	static const struct sample time[] = { { PROGRAM("/x", 'x'), .count = 5 } };
	static const struct sample faults[] = { { PROGRAM("/x", 'x'), .count = 5,
						  .event = "PAGE_FAULTS" } };

	assert_non_null(strstr(compare(MADE_UP(time), MADE_UP(faults), OP_BY_IMAGE),
			       "the old profile has TIMER, and the new one PAGE_FAULTS"));
}

/* Two static functions of one name are one row, though one calls the other. */
TEST(test_a_stack_counts_once_for_functions_that_share_a_row)
{
	static const struct op_name names[] = { { 0, 8, "twin" },
						{ 8, 8, "twin" },
						{ 16, 8, "c" } };
	static const struct sample samples[] = {
		{ PROGRAM("/x", 'x'), .key = 9, .caller = 1, .count = 30 },
		{ PROGRAM("/x", 'x'), .key = 17, .caller = 1, .count = 5 },
	};
	OP_AUTO(op_specs_deinit) struct op_specs specs = { 0 };
	struct op_profile_options options = { .spec = specs.sides, .detail = OP_DETAIL_STACKS };
	struct made_up data = MADE_UP(samples);
	struct op_input *input = &data.input;
	struct op_error err;

	data.names = names;
	data.name_count = OP_COUNT_OF(names);
	assert_ok(op_specs_parse(NULL, 0, &err, &specs));
	for (int side = 0; side < OP_SIDES; side++)
		assert_ok(op_profile_load(&input, 1, &options, &err, &fixture.profiles[side]));
	assert_ok(op_compare_inclusive(fixture.profiles, &options, false, &err, &fixture.comparison,
				       &fixture.table));
	op_table_sort(&fixture.table, (struct op_sort_order){ 0 });
	for (size_t i = 0; i < fixture.table.rows.len; i++)
		describe(fixture.table.rows.items[i]);
	assert_string_equal(op_buffer_text(&fixture.text), "twin 35>35; c 5>5; ");
}

/* Load both sides with -i @wanted, and align them. */
static int align(struct made_up old, struct made_up new, const char *wanted)
{
	OP_AUTO(op_specs_deinit) struct op_specs specs = { 0 };
	struct op_profile_options options = { .spec = specs.sides,
					      .detail = OP_DETAIL_ADDRESSES,
					      .included_symbols = { &wanted, 1, 1 } };
	struct op_input *inputs[] = { &old.input, &new.input };
	struct op_error err;

	clean_up(NULL);
	assert_ok(op_specs_parse(NULL, 0, &err, &specs));
	for (int side = 0; side < OP_SIDES; side++)
		assert_ok(
			op_profile_load(&inputs[side], 1, &options, &err, &fixture.profiles[side]));
	return op_align_sides(fixture.profiles, NULL, &fixture.err);
}

TEST(test_filters_leave_both_sides_the_same_events_and_meaning)
{
	static const struct op_name names[] = { { 0, 8, "op*" }, { 8, 8, "op+" } };
	static const struct sample before[] = {
		{ PROGRAM("/x", 'x'), .key = 9, .count = 3 },
		{ PROGRAM("/x", 'x'), .key = 1, .count = 4, .event = "PAGE_FAULTS" },
	};
	static const struct sample after[] = {
		{ PROGRAM("/x", 'x'), .key = 9, .count = 5 },
		{ PROGRAM("/x", 'x'), .key = 9, .count = 6, .event = "PAGE_FAULTS" },
	};
	struct made_up old = MADE_UP(before), new = MADE_UP(after);

	old.names = new.names = names;
	old.name_count = new.name_count = OP_COUNT_OF(names);
	assert_int_equal(align(old, new, "op+"), 0);

	const struct op_profile *aligned = fixture.profiles[OP_OLD];

	assert_int_equal(aligned->classes.len, 2);
	assert_int_equal(aligned->classes.items[0].total.count, 0);
	assert_int_equal(aligned->classes.items[1].total.count, 3);
	assert_int_equal(aligned->buckets.items[0]->class_index, 1);
	assert_int_equal(align(old, new, "op*"), -EINVAL);
	assert_int_equal(align(old, new, "op\\*"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(test_a_rebuilt_and_moved_program_pairs_by_name, clean_up),
		cmocka_unit_test_teardown(test_paths_pair_first_and_ambiguous_base_names_never,
					  clean_up),
		cmocka_unit_test_teardown(test_anonymous_code_pairs_across_processes, clean_up),
		cmocka_unit_test_teardown(test_different_nesting_is_no_change, clean_up),
		cmocka_unit_test_teardown(test_different_events_are_refused, clean_up),
		cmocka_unit_test_teardown(test_a_stack_counts_once_for_functions_that_share_a_row,
					  clean_up),
		cmocka_unit_test_teardown(test_filters_leave_both_sides_the_same_events_and_meaning,
					  clean_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
