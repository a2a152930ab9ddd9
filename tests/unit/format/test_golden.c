// SPDX-License-Identifier: GPL-2.0-or-later
/* The files in tests/golden never change: every later version must read them. */
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <zstd.h>

#include "libformat/archive/archive.h"
#include "libformat/codec/chunk.h"
#include "libformat/select/conversion.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "libutil/text.h"
#include "tests/unit/format/example.h"
#include "tests/unit/scratch.h"

/*
 * The zstd version that compressed the golden files. With another version, only the unpacked
 * payloads are compared.
 */
enum { GOLDEN_ZSTD_VERSION = 10504 };

static const char *golden(const char *name)
{
	static char path[PATH_MAX];
	const char *source = getenv("OPSAMPLE_SOURCE_DIR");

	assert_non_null(source);
	snprintf(path, sizeof(path), "%s/tests/golden/%s", source, name);
	return path;
}

static void assert_reads_as_listing(const char *session, const char *records)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer listing = load_file(golden(records));

	assert_true(is_example(op_buffer_text(&listing), 0, EXAMPLE_FLUSHES));
	assert_session_holds(golden(session), 0, EXAMPLE_FLUSHES);
}

TEST(the_golden_sessions_read_as_their_listings)
{
	example_contents = EXAMPLE_VERSION_1;
	assert_reads_as_listing("v1/session", "v1/records.txt");
	example_contents = EXAMPLE_WITH_LARGE_IMAGE;
	assert_reads_as_listing("v2/session", "v2/records.txt");
}

static void copy_files(const char *pattern, const char *to)
{
	OP_AUTO(globfree) glob_t found = { 0 };
	char path[PATH_MAX];
	struct op_error err;

	assert_ok(op_make_directories(to, 0755, &err));
	assert_int_equal(glob(pattern, 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		OP_AUTO(op_buffer_deinit) struct op_buffer content = load_file(found.gl_pathv[i]);

		snprintf(path, sizeof(path), "%s/%s", to, op_base_name(found.gl_pathv[i]));
		save_file(path, content.data, content.len);
	}
}

static int version_of(const char *path)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer content = load_file(path);

	return op_file_version(content.data);
}

TEST(a_writer_goes_on_in_a_session_of_version_1_and_raises_its_version)
{
	OP_AUTO(transcript_deinit) struct transcript truth;
	OP_AUTO(reading_deinit) struct reading reading;
	struct op_error err;

	transcript_init(&truth);
	example_contents = EXAMPLE_VERSION_1;
	for (uint64_t flush = 0; flush < EXAMPLE_FLUSHES; flush++)
		assert_ok(put_example(&truth.sink, flush, &err));
	example_contents = EXAMPLE_WITH_LARGE_IMAGE;
	assert_ok(put_example(&truth.sink, EXAMPLE_FLUSHES, &err));

	copy_files(golden("v1/session/*"), "old/samples/current");
	struct op_store *store = open_store("old");

	assert_int_equal(version_of("old/samples/current/journal"), 1);
	commit_example(store, EXAMPLE_FLUSHES);
	op_store_close(store);
	assert_int_equal(version_of("old/samples/current/journal"), 2);
	read_session("old/samples/current", &reading);
	assert_false(reading.damaged);
	assert_string_equal(transcript_text(&reading.transcript), transcript_text(&truth));
}

/* The identity of the program in converted/, made from its build-id as today's collector would. */
static struct op_id moved_program(void)
{
	const struct op_id build = op_id_make(OP_ID_BUILD_ID, "a build-id, 20 bytes", 20);

	return op_id_moved(&build, 0x400000);
}

static int check_conversion(OP_UNUSED struct op_sink *sink, const struct op_window *window,
			    OP_UNUSED struct op_error *err)
{
	const struct op_conversion conversion = op_window_conversion(window);

	assert_int_equal(conversion.digest, UINT64_C(14153214979540231575));
	assert_int_equal(conversion.names, 2);
	return 0;
}

static void assert_holds_converted_run(struct op_input *input)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer listing =
		load_file(golden("v1/converted/records.txt"));
	OP_AUTO(transcript_deinit) struct transcript transcript;
	const struct op_id program = moved_program();
	struct op_error err;

	transcript_init(&transcript);
	assert_ok(input->read_index(input, &transcript.sink, &err));
	assert_ok(input->read_data(input, &transcript.sink, &err));
	assert_false(op_input_status(input)->damaged);
	assert_string_equal(transcript_text(&transcript), op_buffer_text(&listing));
	assert_non_null(op_dict_find(&transcript.seen, &program, sizeof(program)));
	assert_ok(input->read_index(input, &(struct op_sink){ .window = check_conversion }, &err));
}

TEST(the_golden_session_of_a_converted_run_with_moved_code_reads_whole)
{
	struct op_input *input = NULL;
	struct op_error err;

	assert_ok(op_session_open(golden("v1/converted/session"), NULL, &err, &input));
	assert_holds_converted_run(input);
	op_input_close(input);
}

TEST(the_golden_archive_of_a_converted_run_with_moved_code_reads_whole)
{
	static const char expected[] = "not really a binary";
	OP_AUTO(op_packed_files_deinit) struct op_packed_files packed = { 0 };
	const struct op_packed_key key = { moved_program(), OP_PACKED_BINARY };
	const char *path = golden("v1/converted/archive.opar");
	OP_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char content[sizeof(expected)] = "";
	struct op_input *input = NULL;
	struct op_error err;

	assert_ok(op_archive_open(fd, path, false, &packed, &err, &input));
	assert_holds_converted_run(input);
	op_input_close(input);

	const struct op_packed_place *place = op_packed_files_find(&packed, &key);

	assert_non_null(place);
	assert_int_equal(place->size, strlen(expected));
	OP_AUTO_CLOSE int binary = op_packed_open(place, &err);

	assert_int_equal(op_read_at(binary, content, strlen(expected), 0), 0);
	assert_string_equal(content, expected);
}

/*
 * Replace a file's @content with its uncompressed payloads. Commits are omitted, because the file
 * lengths in them depend on the compression.
 */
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
	assert_int_equal(glob(golden("v2/session/*"), 0, NULL, &expected), 0);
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
		cmocka_unit_test(the_golden_sessions_read_as_their_listings),
		cmocka_unit_test(a_writer_goes_on_in_a_session_of_version_1_and_raises_its_version),
		cmocka_unit_test(the_golden_session_of_a_converted_run_with_moved_code_reads_whole),
		cmocka_unit_test(the_golden_archive_of_a_converted_run_with_moved_code_reads_whole),
		cmocka_unit_test(the_writer_still_gives_the_golden_bytes),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
