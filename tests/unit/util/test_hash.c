// SPDX-License-Identifier: GPL-2.0-or-later
#include "libutil/hash.h"
#include "libutil/text.h"
#include "tests/unit/unit.h"

TEST(crc32_gives_the_published_values_however_it_is_fed)
{
	static const char text[] = "The quick brown fox jumps over the lazy dog";

	assert_int_equal(op_crc32(0, "", 0), 0);
	assert_int_equal(op_crc32(0, "123456789", 9), 0xcbf43926);
	for (size_t cut = 0; cut < sizeof(text); cut++)
		assert_int_equal(
			op_crc32(op_crc32(0, text, cut), text + cut, sizeof(text) - 1 - cut),
			0x414fa339);
}

static void assert_digest(struct op_digest *digest, const char *expected)
{
	uint8_t bytes[OP_DIGEST_SIZE];
	char hex[2 * OP_DIGEST_SIZE + 1];

	op_digest_finish(digest, bytes);
	op_format_hex(bytes, sizeof(bytes), hex);
	assert_string_equal(hex, expected);
}

/* SipHash's reference vectors: the message of length n is the bytes 0 to n - 1. */
static const char *const vectors[] = {
	[0] = "a3817f04ba25a8e66df67214c7550293",  [1] = "da87c1d86b99af44347659119b22fc45",
	[7] = "a1f1ebbed8dbc153c0b84aa61ff08239",  [8] = "3b62a9ba6258f5610f83e264f31497b4",
	[15] = "5493e99933b0a8117e08ec0f97cfc3d9", [16] = "6ee2a4ca67b054bbfd3315bf85230577",
	[63] = "5150d1772f50834a503e069a973fbd7c",
};

TEST(the_digest_is_siphash_however_it_is_fed)
{
	uint8_t message[OP_COUNT_OF(vectors)];
	struct op_digest digest;

	for (size_t len = 0; len < sizeof(message); len++) {
		message[len] = (uint8_t)len;
		for (size_t cut = 0; vectors[len] && cut <= len; cut++) {
			op_digest_init(&digest);
			op_digest_add(&digest, message, cut);
			op_digest_add(&digest, message + cut, len - cut);
			assert_digest(&digest, vectors[len]);
		}
	}
	op_digest_init(&digest);
	op_digest_add_u64(&digest, 0x0706050403020100);
	assert_digest(&digest, vectors[8]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(crc32_gives_the_published_values_however_it_is_fed),
		cmocka_unit_test(the_digest_is_siphash_however_it_is_fed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
