// SPDX-License-Identifier: GPL-2.0-or-later
/* The readers of gmon.out and of address lists, on every cut and on many changed bytes. */
#include "libread/firmware/address_list.h"
#include "libread/firmware/gmon_file.h"
#include "tests/unit/unit.h"

static const char tagged[] = "gmon\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0\0"
			     "\0\0\0\0\1\0\0\0\0\0\0\0\1\0\0\0\x10\0\0\0\2\0\0\0\x64"
			     "seconds\0\0\0\0\0\0\0\0s\0\0\1\2"
			     "\1\0\0\0\1\0\0\0\4\0\0\0\1\0\0\0\x08\0\0\0\7";
static const char list[] = "\xef\xbb\xbfRun 1\r\n\"pc\";count;name\r\n0x1000;\"1,234\";f # x\n"
			   "1004h;2;\"g(a; b)\"\n\n9000;1;\n1008;;\nTotal;1238\n";

static int decode(const void *data, size_t len, struct op_gmon_file *file)
{
	const struct op_image image = { .name = "image", .word_size = 8, .big_endian = true };

	return op_gmon_file_decode(data, len, "gmon.out", &image, NULL, file);
}

static void change_bytes(char *bytes, size_t len, uint64_t *seed)
{
	static const char likely[] = "0189afx,;.\t \n\"#|:h";

	for (uint64_t left = 1 + next_random(seed) % 6; left; left--) {
		uint64_t pick = next_random(seed);

		bytes[next_random(seed) % len] =
			(char)(pick % 4 ? likely[pick / 4 % sizeof(likely)] : (char)(pick / 4));
	}
}

TEST(a_big_endian_64_bit_gmon_is_read)
{
	OP_AUTO(op_gmon_file_deinit) struct op_gmon_file file = { 0 };
	const struct op_gmon_bin bin = { 0x100000008, 0x100000010, 258 };
	const struct op_pc_arc arc = { 0x100000004, 0x100000008, 7 };

	assert_int_equal(decode(tagged, sizeof(tagged) - 1, &file), 0);
	assert_int_equal(file.rate, 100);
	assert_int_equal(file.bins.len, 1);
	assert_memory_equal(file.bins.items, &bin, sizeof(bin));
	assert_int_equal(file.arcs.len, 1);
	assert_memory_equal(file.arcs.items, &arc, sizeof(arc));
}

TEST(a_gmon_that_is_cut_inside_a_record_is_refused)
{
	for (size_t len = 0; len < sizeof(tagged) - 1; len++) {
		OP_AUTO(op_gmon_file_deinit) struct op_gmon_file file = { 0 };

		assert_int_equal(decode(tagged, len, &file), len == 20 || len == 65 ? 0 : -EBADMSG);
	}
}

TEST(a_changed_gmon_gives_bins_inside_its_range)
{
	for (uint64_t round = 0, seed = 1; round < 20000; round++) {
		OP_AUTO(op_gmon_file_deinit) struct op_gmon_file file = { 0 };
		char bytes[sizeof(tagged) - 1];

		memcpy(bytes, tagged, sizeof(bytes));
		change_bytes(bytes, sizeof(bytes), &seed);
		if (decode(bytes, sizeof(bytes), &file) < 0 || file.histogram_count != 1)
			continue;
		for (size_t i = 0; i < file.bins.len; i++)
			assert_in_range(file.bins.items[i].end, file.bins.items[i].start + 1,
					file.high);
	}
}

TEST(a_changed_list_is_accounted_for_or_refused_by_name)
{
	struct op_code_range range = { 0x1000, 0x2000 };
	const struct op_code_map code = { "image", true, { &range, 1, 1 } };

	for (uint64_t round = 0, seed = 1; round < 5000; round++) {
		OP_AUTO(op_pc_samples_deinit) struct op_pc_samples samples = { 0 };
		char bytes[sizeof(list) - 1];
		struct op_error err;
		uint64_t sum = 0;

		memcpy(bytes, list, sizeof(bytes));
		if (round)
			change_bytes(bytes, sizeof(bytes), &seed);
		int result = op_address_list_read(bytes, sizeof(bytes), "pcs.txt", false, &code,
						  NULL, &err, &samples);

		if (!round) {
			assert_int_equal(result, 0);
			assert_int_equal(samples.inside, 1237);
			assert_int_equal(samples.outside, 1);
		}
		if (result < 0) {
			assert_non_null(strstr(err.message, "pcs.txt"));
			continue;
		}
		for (size_t i = 0; i < samples.hits.len; i++) {
			assert_in_range(samples.hits.items[i].key, range.start, range.end - 1);
			sum += samples.hits.items[i].count;
		}
		assert_int_equal(sum, samples.inside);
	}
}

static uint64_t samples_in(const char *text, size_t len)
{
	OP_AUTO(op_pc_samples_deinit) struct op_pc_samples samples = { 0 };
	struct op_code_range range = { 0x1000, 0x2000 };
	const struct op_code_map code = { "image", true, { &range, 1, 1 } };
	struct op_error err;

	assert_int_equal(
		op_address_list_read(text, len, "pcs.txt", false, &code, NULL, &err, &samples), 0);
	return samples.inside;
}

/* In UTF-8 these letters end in the byte A0, which by itself is Latin-1's no-break space. */
TEST(a_letter_of_several_bytes_does_not_split_a_cell)
{
	static const char text[] = "address name count\n0x1000 d\u00e9j\u00e0vu 5\n"
				   "0x1004 \u0420un 7\n0x1008 main 9\n";

	assert_int_equal(samples_in(text, strlen(text)), 21);
}

TEST(a_no_break_space_groups_digits_in_every_encoding)
{
	static const char utf8[] = "0x1000;1\u00a0200\n", latin1[] = "0x1000;1\240200\n";
	static const uint_least16_t utf16[] = u"\ufeff0x1000;1\u00a0200;\U0001f600\n";

	assert_int_equal(samples_in(utf8, strlen(utf8)), 1200);
	assert_int_equal(samples_in(latin1, strlen(latin1)), 1200);
	assert_int_equal(samples_in((const char *)utf16, sizeof(utf16) - sizeof(*utf16)), 1200);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_big_endian_64_bit_gmon_is_read),
		cmocka_unit_test(a_gmon_that_is_cut_inside_a_record_is_refused),
		cmocka_unit_test(a_changed_gmon_gives_bins_inside_its_range),
		cmocka_unit_test(a_changed_list_is_accounted_for_or_refused_by_name),
		cmocka_unit_test(a_letter_of_several_bytes_does_not_split_a_cell),
		cmocka_unit_test(a_no_break_space_groups_digits_in_every_encoding),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
