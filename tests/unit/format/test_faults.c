// SPDX-License-Identifier: GPL-2.0-or-later
/* Tests damaged sessions, and writers that fail or are killed. */
#include <fcntl.h>
#include <sys/wait.h>

#include "libformat/codec/chunk.h"
#include "libutil/cleanup.h"
#include "libutil/hash.h"
#include "tests/unit/faults.h"
#include "tests/unit/format/example.h"
#include "tests/unit/scratch.h"

#define SESSION "s/samples/current"
#define JOURNAL SESSION "/journal"
#define KERNEL_FILE SESSION "/vmlinux.beef0000.1.ops"
#define SHARED_FILE SESSION "/small-images.00000000.2.ops"

static void start_with(uint64_t flushes)
{
	struct op_error err;

	assert_ok(op_store_remove_at(-1, "s", "current", &err));
	write_example("s", flushes);
}

/* Write example flush number @flush. With @replace, it replaces everything in the session. */
static int try_flush(struct op_store *store, uint64_t flush, bool replace)
{
	if (replace)
		op_store_begin_replacement(store);
	OP_TRY(put_example(op_store_sink(store), flush, NULL));
	return op_store_commit(store, NULL);
}

static bool holds(uint64_t first, uint64_t count)
{
	OP_AUTO(reading_deinit) struct reading reading;

	read_session(SESSION, &reading);
	return reading.result == (count ? 0 : -ENODATA) && !reading.damaged &&
	       is_example(transcript_text(&reading.transcript), first, count);
}

/*
 * Write a flush with a fault injected at @step. Returns whether the writer got far enough to meet
 * the fault.
 */
static bool fail_step(enum fault_kind kind, int step, uint64_t flush, bool replace)
{
	uint64_t first = replace ? flush : 0, count = replace ? 1 : flush + 1;
	struct op_store *store = NULL;
	size_t files;
	int status;

	start_with(flush);
	pid_t child = kind == DIE ? fork() : 0;

	if (!child) {
		store = open_store("s");
		plan = (__typeof__(plan)){ kind, step, false };
		status = try_flush(store, flush, replace);
		if (kind == DIE)
			_exit(0);
		op_store_abort(store);
	} else {
		assert_int_equal(waitpid(child, &status, 0), child);
		assert_true(!status || WEXITSTATUS(status) == DIED);
	}
	bool struck = plan.struck || status, done = holds(first, count);

	memset(&plan, 0, sizeof(plan));
	assert_true(done || (status && holds(0, flush)));
	if (status && done)
		assert_true(kind == DIE || replace);
	if (!store)
		store = open_store("s");
	if (!done)
		assert_int_equal(try_flush(store, flush, replace), 0);
	commit_example(store, flush + 1);
	assert_session_holds(SESSION, first, count + 1);
	assert_int_equal(directory_size(SESSION, &files), op_store_length(store));
	op_store_close(store);
	return struck;
}

TEST(a_fault_at_any_step_costs_at_most_that_flush_and_leaves_no_litter)
{
	for (enum fault_kind kind = FAIL_ONCE; kind <= DIE; kind++) {
		for (int scene = 0; scene < 3; scene++) {
			int step = 1;

			while (fail_step(kind, step, scene > 0, scene == 2))
				step++;
			assert_true(step > 10);
		}
	}
}

/* ---- Damage ---- */

TEST(a_torn_journal_is_not_damage)
{
	start_with(1);
	OP_AUTO(op_buffer_deinit) struct op_buffer before = load_file(JOURNAL);

	start_with(2);
	OP_AUTO(op_buffer_deinit) struct op_buffer after = load_file(JOURNAL);
	size_t last_torn = 0;

	for (size_t len = before.len; len <= after.len; len++) {
		save_file(JOURNAL, after.data, len);
		if (holds(0, 1))
			last_torn = len;
		else
			assert_session_holds(SESSION, 0, 2);
	}
	/* A power cut can also leave zeros where the end should be. */
	assert_in_range(last_torn, before.len + 1, after.len - 1);
	memset(after.data + last_torn - 4, 0, after.len - last_torn + 4);
	save_file(JOURNAL, after.data, after.len);
	assert_session_holds(SESSION, 0, 1);

	struct op_store *store = open_store("s");

	commit_example(store, 1);
	op_store_close(store);
	assert_session_holds(SESSION, 0, 2);
}

/*
 * Assert that a notice names the file at @path, that the server's samples are still read, and that
 * no record is invented.
 */
static void assert_damage_in(const char *path, const char *truth)
{
	OP_AUTO(reading_deinit) struct reading reading;

	read_session(SESSION, &reading);
	assert_int_equal(reading.result, 0);
	assert_true(reading.damaged);
	assert_non_null(strstr(op_buffer_text(&reading.notices), path));
	assert_non_null(strstr(transcript_text(&reading.transcript), "\nstack 9a1c07e2"));
	for (size_t i = 0; i < reading.transcript.lines.len; i++)
		assert_non_null(strstr(truth, reading.transcript.lines.items[i]));
}

/* The next offset to try in @file. The long name in the kernel's file is only sampled. */
static size_t next_offset(const char *path, const struct op_buffer *file, size_t at)
{
	return at + (!strcmp(path, KERNEL_FILE) && at > 200 && at + 400 < file->len ? 97 : 1);
}

TEST(every_altered_byte_is_reported_or_costs_nothing)
{
	const char *paths[] = { JOURNAL, KERNEL_FILE };
	OP_AUTO(reading_deinit) struct reading whole;

	start_with(2);
	read_session(SESSION, &whole);
	const char *truth = transcript_text(&whole.transcript);

	for (size_t i = 0; i < OP_COUNT_OF(paths); i++) {
		OP_AUTO(op_buffer_deinit) struct op_buffer file = load_file(paths[i]);

		for (size_t at = 0; at < file.len; at = next_offset(paths[i], &file, at)) {
			file.data[at] ^= 1 << at % 8;
			save_file(paths[i], file.data, file.len);
			/*
			 * Damage to the last commit's second copy looks like an interrupted write,
			 * and the first copy still commits the data.
			 */
			if (i || at < file.len - 64 || !holds(0, 2))
				assert_damage_in(paths[i], truth);
			file.data[at] ^= 1 << at % 8;
		}
		save_file(paths[i], file.data, file.len);
	}
	OP_AUTO(op_buffer_deinit) struct op_buffer file = load_file(KERNEL_FILE);

	for (size_t len = 0; len < file.len; len = next_offset(KERNEL_FILE, &file, len)) {
		save_file(KERNEL_FILE, file.data, len);
		assert_damage_in(KERNEL_FILE " is damaged: it is cut short", truth);
	}
	assert_int_equal(unlink(KERNEL_FILE), 0);
	assert_damage_in(KERNEL_FILE " is damaged: it is missing", truth);
}

TEST(a_writer_goes_on_after_a_file_is_lost)
{
	OP_AUTO(reading_deinit) struct reading reading;

	start_with(1);
	struct op_store *store = open_store("s");

	assert_int_equal(unlink(KERNEL_FILE), 0);
	commit_example(store, 1);
	op_store_close(store);
	read_session(SESSION, &reading);
	assert_true(reading.damaged);
	/* The lost file held only the kernel's description and its long name. */
	example_contents = EXAMPLE_VERSION_2;
	assert_true(is_example(transcript_text(&reading.transcript), 0, 2));
	example_contents = EXAMPLE_WITH_LARGE_IMAGE;
}

TEST(small_images_are_described_again_after_their_file_is_lost)
{
	OP_AUTO(transcript_deinit) struct transcript transcript;
	struct op_input *input;
	struct op_error err;

	start_with(0);
	struct op_store *store = open_store("s");

	commit_example(store, 0);
	assert_int_equal(unlink(SHARED_FILE), 0);
	commit_example(store, 1);
	op_store_close(store);

	/* The transcript fails the test if a record refers to an image that it was not given. */
	transcript_init(&transcript);
	assert_ok(op_session_open(SESSION, NULL, &err, &input));
	assert_ok(input->read_index(input, &transcript.sink, &err));
	assert_ok(input->read_data(input, &transcript.sink, &err));
	op_input_close(input);
	assert_non_null(strstr(transcript_text(&transcript), "\nstack 9a1c07e2"));
}

/* Assert that opening the session for writing returns @expected, and removes no byte. */
static void assert_writer_keeps_all(int expected)
{
	struct op_store *store = NULL;
	struct op_error err;
	size_t count;
	uint64_t size = directory_size(SESSION, &count);

	assert_int_equal(
		op_store_open("s", "current", &(struct op_store_access){ 0 }, &err, &store),
		expected);
	op_store_close(store);
	assert_int_equal(directory_size(SESSION, &count), size);
}

TEST(a_writer_keeps_what_a_damaged_or_newer_journal_may_describe)
{
	OP_AUTO(reading_deinit) struct reading reading;

	start_with(1);
	OP_AUTO(op_buffer_deinit) struct op_buffer first = load_file(JOURNAL);

	start_with(2);
	OP_AUTO(op_buffer_deinit) struct op_buffer journal = load_file(JOURNAL);

	memset(journal.data + OP_FILE_HEADER_SIZE, 0, first.len - OP_FILE_HEADER_SIZE);
	save_file(JOURNAL, journal.data, journal.len);
	assert_writer_keeps_all(0);

	journal.data[8] = OP_FORMAT_VERSION + 1;
	op_store_le(journal.data + 12, op_crc32(0, journal.data, 12), 4);
	save_file(JOURNAL, journal.data, journal.len);
	assert_writer_keeps_all(-EPROTONOSUPPORT);
	read_session(SESSION, &reading);
	assert_int_equal(reading.result, -EPROTONOSUPPORT);
	assert_non_null(strstr(reading.err.message, JOURNAL " is in a newer format"));

	save_file(JOURNAL, "", 0);
	assert_writer_keeps_all(-EBADMSG);
	assert_int_equal(unlink(JOURNAL), 0);
	assert_writer_keeps_all(-EBADMSG);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_fault_at_any_step_costs_at_most_that_flush_and_leaves_no_litter),
		cmocka_unit_test(a_torn_journal_is_not_damage),
		cmocka_unit_test(every_altered_byte_is_reported_or_costs_nothing),
		cmocka_unit_test(a_writer_goes_on_after_a_file_is_lost),
		cmocka_unit_test(small_images_are_described_again_after_their_file_is_lost),
		cmocka_unit_test(a_writer_keeps_what_a_damaged_or_newer_journal_may_describe),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
