// SPDX-License-Identifier: GPL-2.0-or-later
#include "libdebuginfo/demangle.h"
#include "libutil/buffer.h"
#include "libutil/cleanup.h"
#include "tests/unit/unit.h"

static void check(enum op_demangle_mode mode, const char *name, const char *expected)
{
	OP_AUTO(op_arena_deinit) struct op_arena arena = { 0 };

	assert_string_equal(op_demangle(name, mode, &arena), expected);
}

TEST(cxx_and_rust_names_are_read)
{
	check(OP_DEMANGLE_NORMAL, "_ZN12_GLOBAL__N_15Table5probeEi",
	      "(anonymous namespace)::Table::probe(int)");
	check(OP_DEMANGLE_NORMAL, "_Znwm@plt", "operator new(unsigned long)@plt");
	check(OP_DEMANGLE_NORMAL, "_Z1fv.cold", "f() [clone .cold]");
	check(OP_DEMANGLE_NORMAL, "_ZN4core3fmt5write17h1f0e3b5a7c9d2468E", "core::fmt::write");
	check(OP_DEMANGLE_NORMAL, "_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar");
}

TEST(other_names_are_left_alone)
{
	check(OP_DEMANGLE_NONE, "_Z1fv", "_Z1fv");
	check(OP_DEMANGLE_NORMAL, "i", "i");
	check(OP_DEMANGLE_SMART, "_Zbroken", "_Zbroken");
	check(OP_DEMANGLE_SMART, "", "");
}

TEST(smart_names_lose_only_what_is_implied)
{
	check(OP_DEMANGLE_SMART, "_ZN12_GLOBAL__N_15Table5probeEi", "Table::probe(int)");
	check(OP_DEMANGLE_SMART, "_ZNSt6vectorIiSaIiEE9push_backERKi",
	      "vector<int>::push_back(int const&)");
	check(OP_DEMANGLE_SMART,
	      "_Z1fSt3mapINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESt6vectorIS5_SaIS5_EESt4lessIS5_ESaISt4pairIKS5_S8_EEE",
	      "f(map<string, vector<string> >)");
	check(OP_DEMANGLE_SMART, "_Z1fSt3setIiSt4lessIvESaIiEE", "f(set<int, less<void> >)");
	check(OP_DEMANGLE_SMART, "_ZN5mystd1fEv", "mystd::f()");
	check(OP_DEMANGLE_SMART, "_ZN3std2io5stdin17h1f0e3b5a7c9d2468E", "std::io::stdin");
}

TEST(a_name_that_expands_without_end_stays_mangled)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer name = { 0 };

	op_buffer_printf(&name, "_Z1f1AIiiE");
	for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
		op_buffer_printf(&name, "S_IS%c_S%c_E", *digit, *digit);
	check(OP_DEMANGLE_NORMAL, op_buffer_text(&name), op_buffer_text(&name));
}

TEST(a_function_can_be_given_without_its_details)
{
	OP_AUTO(op_arena_deinit) struct op_arena arena = { 0 };

	assert_true(op_is_short_for("tagged", "_Z6taggedB5cxx11v", &arena));
	assert_true(op_is_short_for("Table::probe", "_ZN12_GLOBAL__N_15Table5probeEi", &arena));
	assert_true(op_is_short_for("twice", "_Z5twiceIiET_S0_", &arena));
	assert_true(op_is_short_for("twice<int>", "_Z5twiceIiET_S0_", &arena));
	assert_true(op_is_short_for("S::operator<", "_ZNK1SltERKS_", &arena));
	assert_true(op_is_short_for("F::operator<<", "_ZN12_GLOBAL__N_11FlsIdEEvT_", &arena));
	assert_false(op_is_short_for("F::operator<", "_ZN12_GLOBAL__N_11FlsIdEEvT_", &arena));
	assert_true(op_is_short_for("m::gen", "_RINvC1m3genhE", &arena));
	assert_true(op_is_short_for("m::gen::<u8>", "_RINvC1m3genhE", &arena));
	assert_false(op_is_short_for("m::gen::<u32>", "_RINvC1m3genhE", &arena));
	assert_true(op_is_short_for("m::gen", "_RINvC1m3genFEhE", &arena));
	assert_true(op_is_short_for("m::gen::{closure#0}", "_RNCINvC1m3genhE0", &arena));
	assert_false(op_is_short_for("m::gen", "_RNCINvC1m3genhE0", &arena));
	assert_false(op_is_short_for("S::operator", "_ZNK1SltERKS_", &arena));
	assert_false(op_is_short_for("twice<long>", "_Z5twiceIiET_S0_", &arena));
	assert_false(op_is_short_for("probe", "_ZN12_GLOBAL__N_15Table5probeEi", &arena));
	assert_false(op_is_short_for("main", "main_loop", &arena));
	assert_false(op_is_short_for("main_loop", "main", &arena));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cxx_and_rust_names_are_read),
		cmocka_unit_test(other_names_are_left_alone),
		cmocka_unit_test(a_function_can_be_given_without_its_details),
		cmocka_unit_test(smart_names_lose_only_what_is_implied),
		cmocka_unit_test(a_name_that_expands_without_end_stays_mangled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
