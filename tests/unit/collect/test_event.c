// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "libcollect/event.h"
#include "tests/unit/unit.h"

TEST(every_field_but_the_name_is_optional)
{
	struct op_event_spec event;
	struct op_error err;

	assert_ok(op_event_parse("timer", &err, &event));
	assert_string_equal(event.name, "TIMER");
	assert_true(event.kernel && event.user);
	assert_int_equal(op_event_spec_period(&event, 499), 2004008);

	assert_ok(op_event_parse("Page_Faults:50:0:0", &err, &event));
	assert_true(!event.kernel && event.user);
	assert_int_equal(op_event_spec_period(&event, 499), 50);
}

TEST(each_mistake_has_its_own_message)
{
	static const char *const cases[][2] = {
		{ "TIMMER", "no event called \"TIMMER\"" },
		{ "TIMER:fast", "COUNT cannot be \"fast\"" },
		{ "TIMER:9999", "COUNT cannot be \"9999\"" },
		{ "TIMER:10000:4", "MASK cannot be \"4\"" },
		{ "TIMER:10000:0:2", "KERNEL cannot be \"2\"" },
		{ "TIMER:10000:0:0:0", "would sample nothing" },
		{ "TIMER:10000:0:1:1:1", "too many fields" },
	};
	struct op_event_spec event;
	struct op_error err;

	for (size_t i = 0; i < OP_COUNT_OF(cases); i++) {
		assert_int_equal(op_event_parse(cases[i][0], &err, &event), -EINVAL);
		assert_non_null(strstr(err.message, cases[i][1]));
		assert_true(err.hint[0]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_field_but_the_name_is_optional),
		cmocka_unit_test(each_mistake_has_its_own_message),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
