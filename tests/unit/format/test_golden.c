// SPDX-License-Identifier: GPL-2.0-or-later
/* The files in tests/golden/v1 never change: every later version must read them. */
#include <glob.h>
#include <limits.h>
#include <zstd.h>

#include "libformat/codec/chunk.h"
#include "libutil/cleanup.h"
#include "libutil/text.h"
#include "tests/unit/format/example.h"
#include "tests/unit/scratch.h"

/* The compressed bytes are those of this zstd. With another, payloads are compared unpacked. */
enum { GOLDEN_ZSTD_VERSION = 10504 };

static const char *golden(const char *name)
{
	static char path[PATH_MAX];
	const char *source = getenv("OPSAMPLE_SOURCE_DIR");

	assert_non_null(source);
	snprintf(path, sizeof(path), "%s/tests/golden/v1/%s", source, name);
	return path;
}

TEST(the_golden_session_reads_as_its_listing)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer listing = load_file(golden("records.txt"));

	assert_true(is_example(op_buffer_text(&listing), 0, EXAMPLE_FLUSHES));
	assert_session_holds(golden("session"), 0, EXAMPLE_FLUSHES);
}

/* Leaves out the commits, whose lengths follow the compression. */
static void unpack_in_place(struct op_buffer *content)
{
	OP_AUTO(op_unpacker_deinit) struct op_unpacker unpacker = { 0 };
	struct op_cursor file = op_cursor_over(content->data, content->len), raw;
	struct op_buffer unpacked = { 0 };
	struct op_chunk chunk;

	op_buffer_add(&unpacked, op_cursor_bytes(&file, OP_FILE_HEADER_SIZE), OP_FILE_HEADER_SIZE);
	while (op_cursor_left(&file)) {
		assert_int_equal(op_read_chunk(&file, "", NULL, &chunk), 0);
		assert_int_equal(op_unpack_chunk(&unpacker, &chunk, NULL, &raw), 0);
		op_buffer_add(&unpacked, &chunk.kind, 1);
		if (chunk.kind != OP_CHUNK_COMMIT)
			op_buffer_add(&unpacked, raw.data, raw.len);
	}
	op_buffer_deinit(content);
	*content = unpacked;
}

static void assert_same_bytes(const struct op_buffer *a, const struct op_buffer *b)
{
	assert_int_equal(a->len, b->len);
	assert_memory_equal(a->data, b->data, a->len);
}

TEST(the_writer_still_gives_the_golden_bytes)
{
	OP_AUTO(globfree) glob_t expected = { 0 };
	OP_AUTO(globfree) glob_t written = { 0 };

	write_example("today", EXAMPLE_FLUSHES);
	assert_int_equal(glob(golden("session/*"), 0, NULL, &expected), 0);
	assert_int_equal(glob("today/samples/current/*", 0, NULL, &written), 0);
	assert_int_equal(written.gl_pathc, expected.gl_pathc);
	for (size_t i = 0; i < expected.gl_pathc; i++) {
		OP_AUTO(op_buffer_deinit) struct op_buffer old = load_file(expected.gl_pathv[i]);
		OP_AUTO(op_buffer_deinit) struct op_buffer new = load_file(written.gl_pathv[i]);

		assert_string_equal(op_base_name(written.gl_pathv[i]),
				    op_base_name(expected.gl_pathv[i]));
		if (ZSTD_versionNumber() == GOLDEN_ZSTD_VERSION)
			assert_same_bytes(&old, &new);
		unpack_in_place(&old);
		unpack_in_place(&new);
		assert_same_bytes(&old, &new);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_golden_session_reads_as_its_listing),
		cmocka_unit_test(the_writer_still_gives_the_golden_bytes),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
