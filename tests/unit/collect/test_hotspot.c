// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>

#include "libcollect/runtimes/hotspot/names.h"
#include "libutil/buffer.h"
#include "libutil/cleanup.h"
#include "tests/unit/collect/made_up_jvm.h"
#include "tests/unit/unit.h"

OP_DEFINE_CLEANUP(struct made_up_jvm, free_made_up_jvm)

#define MADE_UP OP_AUTO(free_made_up_jvm_at) struct made_up_jvm

#define COMPILED "com.shop.Item.price:105 com.shop.Cart.total:5 "
#define INTERPRETED "com.shop.Shop.main:105 "
#define WHOLE "[copy] " COMPILED INTERPRETED "[call stub] "

static void assert_frames(struct made_up_jvm *made_up, uint64_t time, const char *expected)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };

	walk_made_up_sample(made_up, time);
	for (size_t i = 0; i < made_up->trace.count; i++) {
		const struct op_jvm_frame *frame = &made_up->trace.frames[i];

		if (frame->label)
			op_buffer_printf(&text, "%s ", frame->label);
		for (size_t j = 0; j < frame->place_count; j++)
			op_buffer_printf(&text, "%s:%u ", frame->places[j].name,
					 frame->places[j].line);
	}
	assert_string_equal(op_buffer_text(&text), expected);
}

static uint64_t now(struct made_up_jvm *made_up)
{
	return tick(&made_up->jvm.reader);
}

TEST(test_a_stack_has_stubs_and_inlined_compiled_and_interpreted_frames)
{
	MADE_UP *made_up = make_up_jvm();

	assert_frames(made_up, now(made_up), WHOLE);
	assert_string_equal(made_up->trace.frames[1].places[0].file, "com/shop/All.java");
}

TEST(test_every_instruction_of_a_prologue_and_an_epilogue_has_its_caller)
{
	/* Each row has the pc's offset, and how many bytes lie below the return address. */
	static const uint32_t stops[][2] = {
		{ CODE, 0 },
		{ CODE + 7, 0 },
		{ CODE + 8, 8 },
		{ CODE + 12, 24 },
		{ CALL_RETURNS, 24 },
		{ CALL_RETURNS + 4, 8 },
		{ CALL_RETURNS + 5, 0 },
	};

	for (size_t i = 0; i < OP_COUNT_OF(stops); i++) {
		MADE_UP *made_up = make_up_jvm();

		struct op_registers *registers = &made_up->sample.registers;

		/* The JVM has since discarded the method, by writing a jump over its start. */
		PUT_BYTES(made_up, NMETHOD + CODE, "\xe9\0\0\0\0");
		registers->pc = NMETHOD + stops[i][0];
		registers->values[op_arch_x86_64.stack_pointer] = STACK + 32 - stops[i][1];
		if (stops[i][0] < CODE + 12 || !stops[i][1])
			registers->values[op_arch_x86_64.frame_pointer] = STACK + 112;
		assert_frames(made_up, now(made_up),
			      "com.shop.Cart.total:0 " INTERPRETED "[call stub] ");
	}
}

TEST(test_a_deoptimized_frame_is_named_by_its_original_pc)
{
	MADE_UP *made_up = make_up_jvm();

	op_store_le(made_up->sample.stack, NMETHOD + CODE + 0x78, 8);
	op_store_le(made_up->sample.stack + 8, NMETHOD + CALL_RETURNS, 8);
	assert_frames(made_up, now(made_up), WHOLE);
}

TEST(test_callers_have_no_names_if_the_walk_then_meets_no_return_address)
{
	MADE_UP *made_up = make_up_jvm();

	op_store_le(made_up->sample.stack + 32, NMETHOD + CALL_RETURNS, 8);
	op_store_le(made_up->sample.stack + 64, STACK, 8);
	assert_frames(made_up, now(made_up), "[copy] " COMPILED);
}

static void replace_nmethod(struct made_up_jvm *made_up)
{
	made_up->memory[CODE_COUNTER]++;
	made_up->memory[NMETHOD + COMPILE_ID]++;
	put(made_up, NMETHOD + METADATA + 8, MAIN, 8);
}

TEST(test_code_that_was_replaced_after_the_sample_has_no_name)
{
	MADE_UP *made_up = make_up_jvm();

	assert_frames(made_up, now(made_up), WHOLE);
	const uint64_t before = now(made_up);

	replace_nmethod(made_up);
	assert_frames(made_up, before, "[copy] " INTERPRETED "[call stub] ");
	assert_frames(made_up, now(made_up),
		      "[copy] com.shop.Shop.main:105 com.shop.Cart.total:5 " INTERPRETED
		      "[call stub] ");
}

TEST(test_code_that_was_seen_before_and_after_keeps_its_name)
{
	MADE_UP *made_up = make_up_jvm();

	assert_frames(made_up, now(made_up), WHOLE);
	const uint64_t before = now(made_up);

	made_up->memory[CODE_COUNTER]++;
	assert_frames(made_up, before, WHOLE);
}

static void replace_class(struct made_up_jvm *made_up)
{
	made_up->memory[CLASS_COUNTER]++;
	put_method(made_up, MAIN, "Other", "run");
}

TEST(test_a_method_that_was_replaced_after_the_sample_has_no_name)
{
	MADE_UP *made_up = make_up_jvm();

	assert_frames(made_up, now(made_up), WHOLE);
	const uint64_t before = now(made_up);

	replace_class(made_up);
	assert_frames(made_up, before, "[copy] " COMPILED "[call stub] ");
	assert_frames(made_up, now(made_up), "[copy] " COMPILED "Other.run:105 [call stub] ");
}

TEST(test_a_method_that_took_the_place_of_a_redefined_one_has_its_own_name)
{
	MADE_UP *made_up = make_up_jvm();

	made_up->jvm.reuse.classes.addend = REDEFINITION_COUNTER;
	assert_frames(made_up, now(made_up), WHOLE);
	const uint64_t before = now(made_up);

	made_up->memory[REDEFINITION_COUNTER]++;
	put_method(made_up, MAIN, "Other", "run");
	assert_frames(made_up, before, "[copy] " COMPILED "[call stub] ");
	assert_frames(made_up, now(made_up), "[copy] " COMPILED "Other.run:105 [call stub] ");
}

static void replace_class_when_code_is_read(struct made_up_jvm *made_up, uint64_t address)
{
	if (address >= HEAP) {
		made_up->meddle = NULL;
		replace_class(made_up);
	}
}

TEST(test_a_method_that_is_replaced_during_the_walk_has_no_name)
{
	MADE_UP *made_up = make_up_jvm();

	made_up->meddle = replace_class_when_code_is_read;
	assert_frames(made_up, now(made_up), "[copy] " COMPILED "[call stub] ");
}

TEST(test_a_method_of_another_constant_pool_is_not_the_frames)
{
	MADE_UP *made_up = make_up_jvm();

	put(made_up, MAIN + POOL + 8, PRICE + POOL_CACHE, 8);
	assert_frames(made_up, now(made_up), "[copy] " COMPILED "[call stub] ");
}

TEST(test_scopes_that_form_a_loop_cost_a_bounded_number_of_reads)
{
	enum { SAMPLES = 2000 };
	MADE_UP *made_up = make_up_jvm();

	put(made_up, NMETHOD + SCOPES + 1, 4, 1);
	assert_frames(made_up, now(made_up), "[copy] " INTERPRETED "[call stub] ");
	for (int i = 0; i < SAMPLES; i++)
		walk_made_up_sample(made_up, now(made_up));
	assert_in_range(made_up->read_count, SAMPLES, 65536 + 300 * SAMPLES);
}

TEST(test_the_caches_stay_small_however_much_code_comes_and_goes)
{
	MADE_UP *made_up = make_up_jvm();

	size_t most = 0;

	for (uint64_t id = 2; id < 20000; id++) {
		put(made_up, NMETHOD + COMPILE_ID, id, 4);
		assert_frames(made_up, now(made_up), WHOLE);
		most = OP_MAX(most, made_up->jvm.cache.arena.total);
	}
	assert_in_range(most, 1 << 20, 5 << 19);
}

static void assert_refused(struct made_up_jvm *made_up, const char *message)
{
	struct op_error err;

	assert_int_equal(op_jvm_read_tables(&made_up->jvm, &err), -ENOTSUP);
	assert_non_null(strstr(err.message, message));
}

TEST(test_other_versions_are_refused)
{
	MADE_UP *made_up = make_up_jvm();

	assert_refused(made_up, "Java 17 does not describe JVMFlag::flags");
	put(made_up, MAJOR_VERSION, 22, 4);
	assert_refused(made_up, "Java 22 is not supported");
	/* Java 8 has HotSpot 25, and no security version. */
	put(made_up, MAJOR_VERSION, 25, 4);
	put(made_up, FIELD_TABLE + 48, 0, 8);
	assert_refused(made_up, "Java before 9 is not supported");
}

TEST(test_names_are_the_same_in_every_run)
{
	static const char *const rows[][4] = {
		{ "Cart", "Cart.java", "Cart.run", "Cart.java" },
		{ "a/b/Cart$1", "Cart.kt", "a.b.Cart$1.run", "a/b/Cart.kt" },
		{ "a/Cart$$Lambda$14+0x0000000800c01a00", "", "a.Cart$$Lambda.run", "" },
		{ "a/Cart$$Lambda+0x00007f5a8c001a00", "", "a.Cart$$Lambda.run", "" },
		{ "a/Cart0x12", "", "a.Cart0x12.run", "" },
		{ "\xed\xa0\xb5\xed\xb2\x9c", "", "\xf0\x9d\x92\x9c.run", "" },
	};

	for (size_t i = 0; i < OP_COUNT_OF(rows); i++) {
		struct op_jvm_symbols symbols = { .method = "run" };
		struct op_jvm_names names;

		snprintf(symbols.holder, sizeof(symbols.holder), "%s", rows[i][0]);
		snprintf(symbols.file, sizeof(symbols.file), "%s", rows[i][1]);
		op_jvm_make_names(&symbols, &names);
		assert_string_equal(names.function, rows[i][2]);
		assert_string_equal(names.file, rows[i][3]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			test_a_stack_has_stubs_and_inlined_compiled_and_interpreted_frames),
		cmocka_unit_test(
			test_every_instruction_of_a_prologue_and_an_epilogue_has_its_caller),
		cmocka_unit_test(test_a_deoptimized_frame_is_named_by_its_original_pc),
		cmocka_unit_test(
			test_callers_have_no_names_if_the_walk_then_meets_no_return_address),
		cmocka_unit_test(test_code_that_was_replaced_after_the_sample_has_no_name),
		cmocka_unit_test(test_code_that_was_seen_before_and_after_keeps_its_name),
		cmocka_unit_test(test_a_method_that_was_replaced_after_the_sample_has_no_name),
		cmocka_unit_test(
			test_a_method_that_took_the_place_of_a_redefined_one_has_its_own_name),
		cmocka_unit_test(test_a_method_that_is_replaced_during_the_walk_has_no_name),
		cmocka_unit_test(test_a_method_of_another_constant_pool_is_not_the_frames),
		cmocka_unit_test(test_scopes_that_form_a_loop_cost_a_bounded_number_of_reads),
		cmocka_unit_test(test_the_caches_stay_small_however_much_code_comes_and_goes),
		cmocka_unit_test(test_other_versions_are_refused),
		cmocka_unit_test(test_names_are_the_same_in_every_run),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
