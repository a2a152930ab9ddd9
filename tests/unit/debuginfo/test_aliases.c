// SPDX-License-Identifier: GPL-2.0-or-later
/* Reports, disassembly and data profiles choose the same one of several names for an address. */
#include "libdebuginfo/code_view.h"
#include "libimage/symbols/variables.h"
#include "tests/unit/image/inputs.h"

/* The rows follow the rules in order: global, no underscore, strong, short, and last spelling. */
static const struct {
	const char *winner, *winner_binding, *loser, *loser_binding;
} PAIRS[] = {
	{ "_a_global", ".weak", "z", ".local" }, { "a_plain", ".weak", "_z", ".globl" },
	{ "a_strong", ".globl", "y", ".weak" },	 { "free", ".globl", "cfree", ".globl" },
	{ "exit", ".globl", "xexit", ".globl" }, { "_ZN1AC2Ev", ".globl", "_ZN1AC1Ev", ".globl" },
};

static void define(FILE *source, const char *name, const char *binding, const char *type)
{
	fprintf(source, "%s %s\n.type %s, %%%s\n.size %s, 8\n%s:\n", binding, name, name, type,
		name, name);
}

static struct op_binary *build_pairs(const char *section, const char *type)
{
	FILE *source = fopen("pairs.s", "we");

	assert_non_null(source);
	fprintf(source, "%s\n", section);
	for (size_t i = 0; i < OP_COUNT_OF(PAIRS); i++) {
		define(source, PAIRS[i].loser, PAIRS[i].loser_binding, type);
		define(source, PAIRS[i].winner, PAIRS[i].winner_binding, type);
		fputs(".zero 8\n", source);
	}
	assert_int_equal(fclose(source), 0);
	shell("cc -shared -nostdlib pairs.s -o pairs.so");
	return open_binary("pairs.so");
}

TEST(a_branch_target_has_the_name_that_reports_show)
{
	AUTO_BINARY *binary = build_pairs(".text", "function");
	OP_AUTO(op_code_view_deinit) struct op_code_view view = { 0 };
	struct op_error err;

	assert_ok(op_code_view_init(&view, binary, "", &err));
	for (size_t i = 0; i < OP_COUNT_OF(PAIRS); i++) {
		const struct op_code_mark *target =
			op_code_view_symbol(&view, address_of(binary, PAIRS[i].loser));
		const uint64_t key = key_of("pairs.so", PAIRS[i].loser);

		assert_string_equal(name_of(binary, OP_IMAGE_FILE, "", key), PAIRS[i].winner);
		assert_non_null(target);
		assert_string_equal(target->name, PAIRS[i].winner);
	}
}

TEST(variables_are_ranked_as_functions_are)
{
	AUTO_BINARY *binary = build_pairs(".data", "object");
	OP_AUTO(op_variables_deinit) struct op_variables variables = { 0 };
	struct op_error err;

	assert_ok(op_binary_variables(binary, &err, &variables));
	for (size_t i = 0; i < OP_COUNT_OF(PAIRS); i++) {
		const char *name =
			op_variables_find(&variables, address_of(binary, PAIRS[i].loser));

		assert_non_null(name);
		assert_string_equal(name, PAIRS[i].winner);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_branch_target_has_the_name_that_reports_show),
		cmocka_unit_test(variables_are_ranked_as_functions_are),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
