// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/bpf/record.h"
#include "libcollect/runtimes/python/lines.h"
#include "tests/unit/unit.h"

struct made_record {
	struct op_bpf_record header;
	uint8_t frames[256];
};

static void append(struct made_record *record, const void *bytes, size_t len)
{
	memcpy(record->frames + record->header.len, bytes, len);
	record->header.len += (uint16_t)len;
}

/* The second frame has the file of the first, and no lines. */
static struct made_record two_frames(void)
{
	const struct op_bpf_frame inner = { .first_line = 7,
					    .texts = { { 5, OP_TEXT_LATIN1, false },
						       { 4, OP_TEXT_LATIN1, false },
						       { 2, OP_TEXT_LATIN1, false } } };
	const struct op_bpf_frame outer = { .stack_address = 0x7000,
					    .texts = { { 5, OP_TEXT_LATIN1, false },
						       { 0, OP_TEXT_SAME, false } } };
	struct made_record record = { 0 };

	append(&record, &inner, sizeof(inner));
	append(&record, "innera.py\x80\x00", 11);
	append(&record, &outer, sizeof(outer));
	append(&record, "outer", 5);
	return record;
}

TEST(a_text_can_repeat_the_last_one)
{
	const struct made_record record = two_frames();
	struct op_bpf_reader reader = op_bpf_reader_over(&record.header);
	char string[OP_COPIED_STRING_SIZE];
	struct op_copied_frame frame;

	assert_true(op_bpf_next_frame(&reader, &frame));
	assert_string_equal(op_copied_string(&frame.texts[OP_TEXT_NAME], string), "inner");
	assert_int_equal(frame.first_line, 7);
	assert_true(op_bpf_next_frame(&reader, &frame));
	assert_string_equal(op_copied_string(&frame.texts[OP_TEXT_NAME], string), "outer");
	assert_string_equal(op_copied_string(&frame.texts[OP_TEXT_FILE], string), "a.py");
	assert_null(frame.texts[OP_TEXT_LINES].bytes);
	assert_int_equal(frame.stack_address, 0x7000);
	assert_false(op_bpf_next_frame(&reader, &frame));
	assert_false(reader.cursor.failed);
}

TEST(no_truncation_yields_part_of_a_frame)
{
	const size_t first_len = sizeof(struct op_bpf_frame) + 11;
	struct made_record record = two_frames();

	while (record.header.len--) {
		struct op_bpf_reader reader = op_bpf_reader_over(&record.header);
		struct op_copied_frame frame;
		size_t count = 0;

		while (op_bpf_next_frame(&reader, &frame))
			count++;
		assert_int_equal(count, record.header.len >= first_len);
		assert_int_equal(reader.cursor.failed,
				 record.header.len && record.header.len != first_len);
	}
}

#define assert_decodes(units, is_cut, expected) \
	assert_string_equal(op_copied_string(&(struct op_copied_text){ (const uint8_t *)(units), \
								       sizeof(units), \
								       sizeof(*(units)), is_cut }, \
					     string), \
			    expected)

TEST(every_encoding_becomes_valid_utf8)
{
	static const uint8_t latin1[] = { 'f', 0xfc, 0, 'r' };
	static const uint16_t ucs2[] = { 0x5927, 0xd840, 0xdc00, 0xdc80, 0xd840 };
	static const uint32_t ucs4[] = { 0x20000, 0x110000, 0xd800 };
	static const uint8_t zeros[2 * OP_BPF_MAX_NAME_BYTES];
	char string[OP_COPIED_STRING_SIZE];

	assert_decodes(latin1, false, "f\u00fc\ufffdr");
	assert_decodes(ucs2, false, "\u5927\U00020000\ufffd\ufffd");
	assert_decodes(ucs4, true, "\U00020000\ufffd\ufffd...");
	op_copied_string(&(struct op_copied_text){ zeros, sizeof(zeros), OP_TEXT_LATIN1, false },
			 string);
	assert_int_equal(strlen(string), sizeof(string) - 1);
}

#define line_at(form, table, cut, at) \
	op_python_line(form, &(struct op_copied_frame){ \
				     .first_line = 100, \
				     .position = (at), \
				     .texts[OP_TEXT_LINES] = { table, sizeof(table), \
							       OP_TEXT_LATIN1, cut } })

TEST(a_line_beyond_the_copy_of_its_table_is_unknown)
{
	/* In each, the first 4 bytes of code are line 101, and the next 4 are line 99. */
	static const uint8_t lnotab[] = { 0, 1, 4, 0xfe }, ranges[] = { 4, 1, 4, 0xfe };
	static const uint8_t locations[] = { 0xd9, 0, 9, 0xe9, 5 };

	assert_int_equal(line_at(OP_PYTHON_LNOTAB, lnotab, true, 2), 101);
	assert_int_equal(line_at(OP_PYTHON_LNOTAB, lnotab, false, 6), 99);
	assert_int_equal(line_at(OP_PYTHON_LNOTAB, lnotab, true, 6), 0);
	assert_int_equal(line_at(OP_PYTHON_LINE_RANGES, ranges, true, 1), 101);
	assert_int_equal(line_at(OP_PYTHON_LINE_RANGES, ranges, true, 3), 99);
	assert_int_equal(line_at(OP_PYTHON_LINE_RANGES, ranges, true, 4), 0);
	assert_int_equal(line_at(OP_PYTHON_LOCATIONS, locations, true, -2), 100);
	assert_int_equal(line_at(OP_PYTHON_LOCATIONS, locations, true, 2), 101);
	assert_int_equal(line_at(OP_PYTHON_LOCATIONS, locations, true, 6), 99);
	assert_int_equal(line_at(OP_PYTHON_LOCATIONS, locations, true, 8), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_text_can_repeat_the_last_one),
		cmocka_unit_test(no_truncation_yields_part_of_a_frame),
		cmocka_unit_test(every_encoding_becomes_valid_utf8),
		cmocka_unit_test(a_line_beyond_the_copy_of_its_table_is_unknown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
