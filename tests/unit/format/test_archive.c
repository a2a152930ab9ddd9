// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tests that archives have the same bytes on every machine, and that an incomplete one is refused.
 */
#include <fcntl.h>
#include <limits.h>
#include <zstd.h>

#include "libformat/archive/archive.h"
#include "libformat/spec/extract.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "tests/unit/format/example.h"
#include "tests/unit/scratch.h"

#define CONTENT "not really a debug file"

enum { GOLDEN_ZSTD_VERSION = 10504 };

static const struct op_packed_key packed_key = { { OP_ID_BUILD_ID, 2, { 1, 2 } },
						 OP_PACKED_DEBUG_FILE };

static struct op_buffer load_golden(const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/tests/golden/%s", getenv("OPSAMPLE_SOURCE_DIR") ?: ".",
		 name);
	return load_file(path);
}

static int open_archive(const char *path, struct op_packed_files *packed, struct op_error *err,
			struct op_input **ret)
{
	OP_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	assert_true(fd >= 0);
	return op_archive_open(fd, path, false, packed, err, ret);
}

static void write_archive(const char *path, uint64_t flushes, const void *content, size_t len)
{
	OP_AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	OP_AUTO(op_archive_writer_deinit) struct op_archive_writer writer;
	OP_AUTO_CLOSE int binary = op_open_scratch();
	struct op_input *session = NULL;
	struct op_extraction extraction = { .inputs = &session, .input_count = 1 };
	struct op_error err;

	op_archive_writer_init(&writer, fd, path);
	assert_ok(op_store_remove_at(-1, "data", "current", &err));
	write_example("data", flushes);
	assert_ok(op_session_open("data/samples/current", NULL, &err, &session));
	assert_ok(op_extract(&extraction, &writer.sink, &err));
	op_input_close(session);
	assert_int_equal(op_write_all(binary, content, len), 0);
	assert_ok(op_archive_pack(&writer, &packed_key, binary, "binary", &err));
	assert_ok(op_archive_finish(&writer, &err));
	assert_int_equal(writer.size, lseek(fd, 0, SEEK_CUR));
}

static void assert_holds(const char *path, const void *content, size_t len)
{
	OP_AUTO(op_packed_files_deinit) struct op_packed_files packed = { 0 };
	OP_AUTO(transcript_deinit) struct transcript transcript;
	OP_AUTO_FREE uint8_t *unpacked = malloc(len);
	struct op_input *input = NULL;
	struct op_error err;

	transcript_init(&transcript);
	assert_ok(open_archive(path, &packed, &err, &input));
	assert_ok(input->read_index(input, &transcript.sink, &err));
	assert_ok(input->read_data(input, &transcript.sink, &err));
	op_input_close(input);
	assert_true(is_example(transcript_text(&transcript), 0, EXAMPLE_FLUSHES));

	const struct op_packed_place *place = op_packed_files_find(&packed, &packed_key);

	assert_non_null(place);
	OP_AUTO_CLOSE int fd = op_packed_open(place, &err);

	assert_int_equal(lseek(fd, 0, SEEK_END), len);
	assert_int_equal(op_read_at(fd, unpacked, len, 0), 0);
	assert_memory_equal(unpacked, content, len);
}

TEST(a_binary_of_several_pieces_comes_back)
{
	size_t len = 2 * (size_t)OP_PIECE_SIZE + 5;
	OP_AUTO_FREE uint8_t *content = malloc(len);

	for (size_t i = 0; i < len; i++)
		content[i] = (uint8_t)(i % 251);
	write_archive("large.opar", EXAMPLE_FLUSHES, content, len);
	assert_holds("large.opar", content, len);
}

TEST(the_golden_archive_of_version_1_is_still_read)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer golden = load_golden("v1/archive.opar");

	save_file("old.opar", golden.data, golden.len);
	example_contents = EXAMPLE_VERSION_1;
	assert_holds("old.opar", CONTENT, strlen(CONTENT));
	example_contents = EXAMPLE_WITH_LARGE_IMAGE;
}

TEST(the_golden_archive_is_still_read_and_written)
{
	write_archive("today.opar", EXAMPLE_FLUSHES, CONTENT, strlen(CONTENT));

	OP_AUTO(op_buffer_deinit) struct op_buffer golden = load_golden("v2/archive.opar");
	OP_AUTO(op_buffer_deinit) struct op_buffer today = load_file("today.opar");

	save_file("golden.opar", golden.data, golden.len);
	assert_holds("golden.opar", CONTENT, strlen(CONTENT));
	if (ZSTD_versionNumber() == GOLDEN_ZSTD_VERSION) {
		assert_int_equal(today.len, golden.len);
		assert_memory_equal(today.data, golden.data, golden.len);
	}
}

static void assert_refused(const void *data, size_t len, int result, const char *cause)
{
	OP_AUTO_CLOSE int fd = op_open_scratch();
	struct op_input *input = NULL;
	struct op_error err;

	assert_int_equal(op_write_all(fd, data, len), 0);
	assert_int_equal(op_archive_open(fd, "bad.opar", true, NULL, &err, &input), result);
	assert_non_null(strstr(err.message, "bad.opar"));
	assert_non_null(strstr(err.message, cause));
}

TEST(every_truncation_and_every_changed_byte_is_refused)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer file = load_golden("v2/archive.opar");

	for (size_t at = 0; at < file.len; at++) {
		assert_refused(file.data, at, -EBADMSG, "cut short");
		file.data[at] ^= (uint8_t)(1 << at % 8);
		assert_refused(file.data, file.len, -EBADMSG, "damaged");
		file.data[at] ^= (uint8_t)(1 << at % 8);
	}
	op_buffer_add(&file, "\n", 1);
	assert_refused(file.data, file.len, -EBADMSG, "more bytes follow");
}

static size_t chunk_end(const struct op_buffer *file, size_t at)
{
	return at + OP_CHUNK_HEADER_SIZE + op_chunk_stored_length(file->data + at);
}

TEST(whole_chunks_cannot_be_lost_or_swapped)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer file = load_golden("v2/archive.opar");

	for (size_t at = OP_FILE_HEADER_SIZE; chunk_end(&file, at) < file.len;) {
		OP_AUTO(op_buffer_deinit) struct op_buffer changed = { 0 };
		size_t next = chunk_end(&file, at), after = chunk_end(&file, next);

		op_buffer_add(&changed, file.data, at);
		op_buffer_add(&changed, file.data + next, file.len - next);
		assert_refused(changed.data, changed.len, -EBADMSG, "damaged");
		changed.len = at + after - next;
		op_buffer_add(&changed, file.data + at, next - at);
		op_buffer_add(&changed, file.data + after, file.len - after);
		assert_refused(changed.data, changed.len, -EBADMSG, "damaged");
		at = next;
	}
}

TEST(a_newer_chunk_and_an_absurd_size_are_refused)
{
	OP_AUTO(op_packer_deinit) struct op_packer packer = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer file = { 0 };
	struct op_error err;

	op_add_file_header(&file, OP_FILE_ARCHIVE);
	assert_ok(op_pack_chunk(&packer, 200, OP_CHUNK_REQUIRED, &err, &file));
	assert_refused(file.data, file.len, -EPROTONOSUPPORT, "newer format");

	file.len = OP_FILE_HEADER_SIZE;
	op_buffer_add(&packer.payload, "\1\1\1\1", 4);
	op_buffer_add_varint(&packer.payload, UINT64_MAX);
	assert_ok(op_pack_chunk(&packer, OP_CHUNK_BINARY, OP_CHUNK_REQUIRED, &err, &file));
	assert_refused(file.data, file.len, -EBADMSG, "over the limit");
}

TEST(an_archive_that_is_replaced_between_reads_is_noticed)
{
	struct op_input *input = NULL;
	struct op_error err;

	write_archive("live.opar", 1, "x", 1);
	assert_ok(open_archive("live.opar", NULL, &err, &input));
	write_archive("live.opar", 1, "y", 1);
	assert_int_equal(input->read_data(input, &(struct op_sink){ 0 }, &err), -EBADMSG);
	assert_string_equal(err.message, "live.opar changed while it was read");
	op_input_close(input);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_binary_of_several_pieces_comes_back),
		cmocka_unit_test(the_golden_archive_of_version_1_is_still_read),
		cmocka_unit_test(the_golden_archive_is_still_read_and_written),
		cmocka_unit_test(every_truncation_and_every_changed_byte_is_refused),
		cmocka_unit_test(whole_chunks_cannot_be_lost_or_swapped),
		cmocka_unit_test(a_newer_chunk_and_an_absurd_size_are_refused),
		cmocka_unit_test(an_archive_that_is_replaced_between_reads_is_noticed),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
