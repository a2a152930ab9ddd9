// SPDX-License-Identifier: GPL-2.0-or-later
#include "libutil/cleanup.h"
#include "libutil/escape.h"
#include "libutil/text.h"
#include "tests/unit/unit.h"

TEST(numbers_are_whole_and_unsigned)
{
	static const char *const bad[] = { "",	 "-1",	"+1",
					   " 1", "1 ",	"0x",
					   "ff", "1.0", "18446744073709551616" };
	uint64_t value;

	assert_true(op_parse_u64("010", 0, &value) && value == 10);
	assert_true(op_parse_u64("0XfF", 0, &value) && value == 255);
	assert_true(op_parse_u64("18446744073709551615", 10, &value) && value == UINT64_MAX);
	for (size_t i = 0; i < OP_COUNT_OF(bad); i++)
		assert_false(op_parse_u64(bad[i], 0, &value));
}

TEST(sizes_take_units)
{
	static const char *const bad[] = {
		"",    "M",    "-1K",	"1e3",	  "0x10",	  "1X",
		"1Ki", "1KBB", "1.2.3", "1iB",	  "1.5",	  "1.5B",
		"1.M", ".5M",  "1,5M",	"1.500K", "17179869184G", "18446744073709551616"
	};
	uint64_t value;

	assert_true(op_parse_size("4096", &value) && value == 4096);
	assert_true(op_parse_size("3m", &value) && value == 3 << 20);
	assert_true(op_parse_size("1.5M", &value) && value == 1536 << 10);
	assert_true(op_parse_size("0.07kB", &value) && value == 71);
	assert_true(op_parse_size("64KB", &value) && value == 65536);
	assert_true(op_parse_size("8GiB", &value) && value == UINT64_C(8) << 30);
	for (size_t i = 0; i < OP_COUNT_OF(bad); i++)
		assert_false(op_parse_size(bad[i], &value));
}

TEST(numbers_are_written_for_people)
{
	assert_string_equal(op_format_count(999).text, "999");
	assert_string_equal(op_format_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
	assert_string_equal(op_format_size(1023).text, "1023 bytes");
	assert_string_equal(op_format_size(3 << 19).text, "1.5 MB");
	assert_string_equal(op_format_size((1 << 20) - 1).text, "1.0 MB");
	assert_string_equal(op_format_size(UINT64_MAX).text, "16.0 EB");
}

TEST(lists_and_lines_are_cut)
{
	OP_AUTO(op_arena_deinit) struct op_arena arena = { 0 };
	OP_AUTO(op_array_deinit_at) op_strings items = { 0 };
	char text[] = " a b\t\r\n\nlast", *rest = text;

	assert_true(op_split_list("a\\,b,,c\\", &arena, &items));
	assert_int_equal(items.len, 3);
	assert_string_equal(items.items[0], "a,b");
	assert_string_equal(items.items[1], "");
	assert_string_equal(items.items[2], "c\\");
	assert_string_equal(op_trim(op_next_line(&rest)), "a b");
	assert_string_equal(op_next_line(&rest), "");
	assert_string_equal(op_next_line(&rest), "last");
	assert_null(op_next_line(&rest));
	assert_string_equal(op_base_name("/a/b"), "b");
	assert_string_equal(op_skip_prefix("abc", "ab"), "c");
	assert_true(op_has_suffix("abc", "bc") && !op_has_suffix("c", "bc"));
}

TEST(names_stay_text)
{
	void (*const escapes[])(struct op_buffer *,
				const char *) = { op_escape_text, op_escape_json, op_escape_xml };
	static const char *const cases[][4] = {
		{ "é😀", "é😀", "\"é😀\"", "é😀" },
		{ "\033\n", "\\x1b\\x0a", "\"\\u001b\\u000a\"", "\\x1b\\x0a" },
		{ "<\"&'\\", "<\"&'\\", "\"\\u003c\\\"&'\\\\\"", "&lt;&quot;&amp;&#39;\\" },
		{ "\xc2\x9b", "\\xc2\\x9b", "\"\\u009b\"", "\\xc2\\x9b" },
		{ "\xc0\xaf", "\\xc0\\xaf", "\"\\\\xc0\\\\xaf\"", "\\xc0\\xaf" },
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80", "\"\\\\xed\\\\xa0\\\\x80\"",
		  "\\xed\\xa0\\x80" },
		{ "\xf0\x9f", "\\xf0\\x9f", "\"\\\\xf0\\\\x9f\"", "\\xf0\\x9f" },
	};

	for (size_t i = 0; i < OP_COUNT_OF(cases); i++) {
		for (size_t kind = 0; kind < OP_COUNT_OF(escapes); kind++) {
			OP_AUTO(op_buffer_deinit) struct op_buffer out = { 0 };

			escapes[kind](&out, cases[i][0]);
			assert_string_equal(op_buffer_text(&out), cases[i][kind + 1]);
		}
	}
}

TEST(an_error_keeps_its_cause_and_takes_context)
{
	struct op_error err;

	errno = ENOENT;
	assert_int_equal(op_fail_errno(&err, "%2000s", "path"), -ENOENT);
	assert_true(op_has_suffix(err.message, strerror(ENOENT)));
	assert_int_equal(op_hint(&err, op_fail(&err, EINVAL, "inner"), "retry"), -EINVAL);
	assert_string_equal(err.hint, "retry");
	op_error_set(&err, 0, "outer: %s", err.message);
	assert_string_equal(err.message, "outer: inner");
	assert_string_equal(err.hint, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_are_whole_and_unsigned),
		cmocka_unit_test(sizes_take_units),
		cmocka_unit_test(numbers_are_written_for_people),
		cmocka_unit_test(lists_and_lines_are_cut),
		cmocka_unit_test(names_stay_text),
		cmocka_unit_test(an_error_keeps_its_cause_and_takes_context),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
