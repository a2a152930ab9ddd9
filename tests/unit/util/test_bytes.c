// SPDX-License-Identifier: GPL-2.0-or-later
#include "libutil/buffer.h"
#include "libutil/cleanup.h"
#include "libutil/cursor.h"
#include "tests/unit/unit.h"

#define BUFFER OP_AUTO(op_buffer_deinit) struct op_buffer

TEST(the_encodings_are_fixed)
{
	BUFFER buffer = { 0 };

	op_buffer_add_varint(&buffer, 624485);
	op_buffer_add_zigzag(&buffer, -2);
	op_buffer_add_le(&buffer, 0x0102, 3);
	op_buffer_add_string(&buffer, "a");
	assert_int_equal(buffer.len, 9);
	assert_memory_equal(buffer.data, "\xe5\x8e\x26\3\2\1\0a", 9);

	struct op_cursor cursor = op_cursor_over("\1\2\1\2\3\4\1\2\3\4\5\6\7\10", 14);

	cursor.big_endian = true;
	assert_int_equal(op_cursor_u16(&cursor), 0x0102);
	assert_int_equal(op_cursor_u32(&cursor), 0x01020304);
	assert_int_equal(op_cursor_u64(&cursor), 0x0102030405060708);
}

TEST(what_is_written_reads_back_and_every_truncation_fails)
{
	for (int shift = 0; shift < 64; shift++) {
		uint64_t value = UINT64_MAX >> shift;
		int64_t negative = INT64_MIN / 2 / (INT64_C(1) << shift % 63) * 2;
		BUFFER buffer = { 0 };

		op_buffer_add_varint(&buffer, value);
		op_buffer_add_zigzag(&buffer, negative);
		op_buffer_add_le(&buffer, value, 8);
		op_buffer_add_string(&buffer, "end");
		for (size_t len = 0; len <= buffer.len; len++) {
			struct op_cursor cursor = op_cursor_over(buffer.data, len);
			bool same = op_cursor_varint(&cursor) == value;

			same &= op_cursor_zigzag(&cursor) == negative;
			same &= op_cursor_u64(&cursor) == value;
			same &= !strcmp(op_cursor_string(&cursor), "end");
			assert_int_equal(same, len == buffer.len);
			assert_int_equal(cursor.failed, !same);
			assert_int_equal(op_cursor_left(&cursor), 0);
		}
	}
}

TEST(a_failure_stays)
{
	struct op_cursor cursor = op_cursor_over("\xff\xff\xff\xff\xff\xff\xff\xff\xff\2\1", 11);
	BUFFER buffer = { 0 };

	assert_int_equal(op_cursor_varint(&cursor), 0);
	assert_true(cursor.failed);
	assert_int_equal(op_cursor_u8(&cursor), 0);
	assert_null(op_buffer_reserve(&buffer, SIZE_MAX));
	op_buffer_add_string(&buffer, "late");
	assert_true(buffer.failed && !buffer.len);
	assert_string_equal(op_buffer_text(&buffer), "");
}

TEST(printf_fits_any_length)
{
	for (int width = 1; width < 300; width++) {
		BUFFER buffer = { 0 };

		op_buffer_printf(&buffer, "%*d", width, 7);
		assert_int_equal(strlen(op_buffer_text(&buffer)), width);
		assert_int_equal(buffer.data[width - 1], '7');
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_encodings_are_fixed),
		cmocka_unit_test(what_is_written_reads_back_and_every_truncation_fails),
		cmocka_unit_test(a_failure_stays),
		cmocka_unit_test(printf_fits_any_length),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
