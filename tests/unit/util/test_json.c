// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "libutil/cleanup.h"
#include "libutil/json.h"
#include "tests/unit/unit.h"

static void write_nested(struct op_json *json)
{
	op_json_begin_object(json, NULL);
	op_json_begin_array(json, "empty");
	op_json_end_array(json);
	op_json_newline(json, 1);
	op_json_begin_array(json, "rows");
	for (unsigned int i = 0; i < 2; i++) {
		op_json_newline(json, 2);
		op_json_begin_object(json, NULL);
		op_json_uint(json, "n", i);
		op_json_bool(json, "odd", i);
		op_json_end_object(json);
	}
	op_json_end_array(json);
	op_json_null(json, "last");
	op_json_end_object(json);
}

TEST(commas_go_between_values_at_every_depth)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer spaced = { 0 }, compact = { 0 };

	write_nested(&(struct op_json){ .out = &spaced });
	assert_string_equal(op_buffer_text(&spaced),
			    "{\"empty\": [],\n \"rows\": [\n  {\"n\": 0, \"odd\": false},\n"
			    "  {\"n\": 1, \"odd\": true}], \"last\": null}");
	write_nested(&(struct op_json){ .out = &compact, .compact = true });
	assert_string_equal(op_buffer_text(&compact),
			    "{\"empty\":[],\n \"rows\":[\n  {\"n\":0,\"odd\":false},\n"
			    "  {\"n\":1,\"odd\":true}],\"last\":null}");
}

TEST(keys_and_strings_are_escaped)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };

	op_json_string(&(struct op_json){ .out = &text }, "a\"b", "</script>\n");
	assert_string_equal(op_buffer_text(&text), "\"a\\\"b\": \"\\u003c/script>\\u000a\"");
}

TEST(numbers_are_exact_or_null)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };
	struct op_json json = { .out = &text, .compact = true };

	op_json_uint(&json, NULL, UINT64_MAX);
	op_json_int(&json, NULL, INT64_MIN);
	op_json_real(&json, NULL, 0.25);
	op_json_real(&json, NULL, NAN);
	op_json_real(&json, NULL, INFINITY);
	op_json_number(&json, NULL, "0.95");
	assert_string_equal(op_buffer_text(&text),
			    "18446744073709551615,-9223372036854775808,0.250000,null,null,0.95");
}

TEST(a_flush_between_values_keeps_the_comma)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };
	struct op_json json = { .out = &text };

	op_json_begin_array(&json, NULL);
	op_json_uint(&json, NULL, 1);
	text.len = 0;
	op_json_uint(&json, NULL, 2);
	assert_string_equal(op_buffer_text(&text), ", 2");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(commas_go_between_values_at_every_depth),
		cmocka_unit_test(keys_and_strings_are_escaped),
		cmocka_unit_test(numbers_are_exact_or_null),
		cmocka_unit_test(a_flush_between_values_keeps_the_comma),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
