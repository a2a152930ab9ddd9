// SPDX-License-Identifier: GPL-2.0-or-later
/* Tests writing and reading sessions when nothing fails. */
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "tests/unit/format/example.h"
#include "tests/unit/scratch.h"

#define CURRENT "/samples/current"

static int try_to_open(const char *session_dir, struct op_error *err)
{
	struct op_store *store = NULL;
	int result =
		op_store_open(session_dir, "current", &(struct op_store_access){ 0 }, err, &store);

	op_store_close(store);
	return result;
}

TEST(flushes_add_up_across_writers_and_small_images_share_a_file)
{
	struct op_error err;
	struct op_input *input;
	size_t count;

	assert_int_equal(op_session_open("a/b" CURRENT, NULL, &err, &input), -ENOENT);
	write_example("a/b", 0);
	assert_session_holds("a/b" CURRENT, 0, 0);
	write_example("a/b", 2);

	struct op_store *store = open_store("a/b");

	commit_example(store, 2);
	assert_session_holds("a/b" CURRENT, 0, 3);
	assert_int_equal(op_store_length(store), directory_size("a/b" CURRENT, &count));
	assert_int_equal(count, 3);
	op_store_close(store);
}

TEST(a_small_image_gets_its_own_file_once_it_has_filled_a_block)
{
	const uint64_t flushes = 8;

	write_example("grown", flushes);
	assert_session_holds("grown" CURRENT, 0, flushes);
	assert_int_equal(access("grown" CURRENT "/server.9a1c07e2.3.ops", F_OK), 0);
}

TEST(a_batch_with_nothing_new_writes_nothing)
{
	struct op_store *store = open_store("idle");
	struct op_error err;
	size_t count;

	assert_ok(op_store_commit(store, &err));
	assert_int_equal(directory_size("idle" CURRENT, &count) + count + op_store_length(store),
			 0);
	commit_example(store, 0);

	uint64_t size = op_store_length(store);
	struct op_sink *sink = op_store_sink(store), whole = *sink;

	*sink = (struct op_sink){ .run = whole.run, .image = whole.image };
	commit_example(store, 1);
	assert_int_equal(directory_size("idle" CURRENT, &count), size);
	op_store_close(store);
}

TEST(an_aborted_batch_leaves_nothing_and_can_be_put_again)
{
	struct op_store *store = open_store("abort");
	struct op_error err;
	size_t count;

	for (uint64_t flush = 0; flush < 2; flush++) {
		assert_ok(put_example(op_store_sink(store), flush, &err));
		assert_session_holds("abort" CURRENT, 0, flush);
		op_store_abort(store);
		assert_int_equal(directory_size("abort" CURRENT, &count),
				 flush ? op_store_length(store) : 16);
		commit_example(store, flush);
	}
	assert_ok(put_example(op_store_sink(store), 2, &err));
	assert_int_equal(
		op_store_sink(store)->block(op_store_sink(store), &(struct op_block){ 0 }, &err),
		-EINVAL);
	assert_int_equal(op_store_commit(store, &err), -EINVAL);
	op_store_close(store);
	assert_session_holds("abort" CURRENT, 0, 2);
}

TEST(a_replacement_is_one_step_and_a_snapshot_outlives_it)
{
	OP_AUTO(transcript_deinit) struct transcript transcript;
	struct op_input *input;
	struct op_error err;
	size_t count;

	transcript_init(&transcript);
	write_example("swap", 2);
	assert_ok(op_session_open("swap" CURRENT, NULL, &err, &input));

	struct op_store *store = open_store("swap");

	op_store_begin_replacement(store);
	assert_ok(put_example(op_store_sink(store), 5, &err));
	assert_session_holds("swap" CURRENT, 0, 2);
	op_store_abort(store);
	commit_example(store, 2);
	assert_session_holds("swap" CURRENT, 0, 3);

	op_store_begin_replacement(store);
	commit_example(store, 5);
	commit_example(store, 6);
	assert_session_holds("swap" CURRENT, 5, 2);
	assert_int_equal(op_store_length(store), directory_size("swap" CURRENT, &count));

	op_store_begin_replacement(store);
	assert_ok(op_store_commit(store, &err));
	assert_int_equal(op_store_length(store), 0);
	assert_session_holds("swap" CURRENT, 0, 0);
	commit_example(store, 8);
	assert_session_holds("swap" CURRENT, 8, 1);
	op_store_close(store);

	assert_ok(input->read_index(input, &transcript.sink, &err));
	assert_ok(input->read_data(input, &transcript.sink, &err));
	assert_true(is_example(transcript_text(&transcript), 0, 2));
	op_input_close(input);
}

static void churn(void)
{
	struct op_error err;

	for (int round = 0; round < 20; round++) {
		struct op_store *store = open_store("race");

		commit_example(store, 0);
		commit_example(store, 1);
		op_store_begin_replacement(store);
		commit_example(store, 0);
		op_store_close(store);
		if (round % 2)
			assert_ok(op_store_rename_at(-1, "race", "current", "saved", &err));
		assert_ok(op_store_remove_at(-1, "race", round % 2 ? "saved" : "current", &err));
	}
}

TEST(a_reader_that_races_with_a_writer_sees_whole_flushes)
{
	pid_t writer = fork();
	int status;

	if (!writer) {
		setenv("CMOCKA_TEST_ABORT", "1", 1);
		churn();
		_exit(0);
	}
	while (!waitpid(writer, &status, WNOHANG)) {
		OP_AUTO(reading_deinit) struct reading reading;

		read_session("race" CURRENT, &reading);
		if (reading.result == -ENOENT || reading.result == -ENODATA)
			continue;
		const char *text = transcript_text(&reading.transcript);

		assert_int_equal(reading.result, 0);
		assert_string_equal(op_buffer_text(&reading.notices), "");
		assert_true(is_example(text, 0, 1) || is_example(text, 0, 2));
	}
	assert_int_equal(status, 0);
}

TEST(a_session_has_one_writer)
{
	struct op_store *store = open_store("lock");
	struct op_error err;

	commit_example(store, 0);
	assert_int_equal(try_to_open("lock", &err), -EBUSY);
	assert_int_equal(op_store_remove_at(-1, "lock", "current", &err), -EBUSY);
	assert_int_equal(op_store_rename_at(-1, "lock", "current", "x", &err), -EBUSY);
	op_store_close(store);
	assert_ok(try_to_open("lock", &err));
}

TEST(sessions_are_renamed_and_removed)
{
	const char *bad_names[] = { "", ".", "..", "a/b", ".hidden" };
	struct op_error err;

	assert_ok(op_store_remove_at(-1, "move", "current", &err));
	assert_int_equal(op_store_rename_at(-1, "move", "current", "x", &err), -ENOENT);
	write_example("move", 0);
	assert_int_equal(op_store_rename_at(-1, "move", "current", "x", &err), -ENOENT);
	write_example("move", 1);
	for (size_t i = 0; i < OP_COUNT_OF(bad_names); i++)
		assert_int_equal(op_store_rename_at(-1, "move", "current", bad_names[i], &err),
				 -EINVAL);
	assert_ok(op_store_rename_at(-1, "move", "current", "x", &err));
	write_example("move", 2);
	assert_int_equal(op_store_rename_at(-1, "move", "current", "x", &err), -EEXIST);
	assert_session_holds("move/samples/x", 0, 1);
	assert_ok(op_store_remove_at(-1, "move", "x", &err));
	assert_ok(op_store_remove_at(-1, "move", "current", &err));
	assert_int_equal(rmdir("move/samples"), 0);
}

TEST(foreign_files_are_left_alone)
{
	struct op_error err;

	write_example("mixed", 1);
	save_file("mixed" CURRENT "/notes.1.ops", "mine", 4);
	write_example("mixed", 0);
	assert_int_equal(access("mixed" CURRENT "/notes.1.ops", F_OK), 0);

	assert_ok(op_make_directories("old" CURRENT "/{root}/bin/sh", 0755, &err));
	assert_int_equal(try_to_open("old", &err), -EMEDIUMTYPE);
	assert_non_null(strstr(err.message, "OProfile's own format"));
	assert_ok(op_store_rename_at(-1, "old", "current", "x", &err));
	assert_ok(op_store_remove_at(-1, "old", "x", &err));
	assert_int_equal(rmdir("old/samples"), 0);
}

TEST(no_link_is_followed)
{
	struct op_error err;
	size_t count;

	write_example("target", 1);
	assert_ok(op_make_directories("links/samples", 0755, &err));
	assert_int_equal(symlink("../../target" CURRENT, "links" CURRENT), 0);
	assert_int_equal(try_to_open("links", &err), -ENOTDIR);
	assert_ok(op_store_remove_at(-1, "links", "current", &err));

	write_example("links", 0);
	assert_int_equal(symlink("../../../target" CURRENT, "links" CURRENT "/inside"), 0);
	assert_int_equal(symlink("inside/journal", "links" CURRENT "/journal"), 0);
	assert_int_equal(try_to_open("links", &err), -ELOOP);
	assert_ok(op_store_remove_at(-1, "links", "current", &err));
	assert_session_holds("target" CURRENT, 0, 1);

	/* A backup made of hard links stays as it was, and the session goes on. */
	assert_int_equal(mkdir("backup", 0755), 0);
	assert_int_equal(link("target" CURRENT "/journal", "backup/a"), 0);
	assert_int_equal(link("target" CURRENT "/small-images.00000000.2.ops", "backup/b"), 0);

	uint64_t size = directory_size("backup", &count);
	struct op_store *store = open_store("target");

	commit_example(store, 1);
	op_store_close(store);
	assert_session_holds("target" CURRENT, 0, 2);
	assert_int_equal(directory_size("backup", &count), size);
}

TEST(restricted_files_belong_to_the_directorys_owner_and_the_group)
{
	const char *paths[] = { "own" CURRENT, "own" CURRENT "/journal",
				"own" CURRENT "/vmlinux.beef0000.1.ops" };
	uid_t owner = geteuid() ? geteuid() : 4242;
	gid_t group = geteuid() ? getegid() : 4343;
	struct op_store *store;
	struct op_error err;

	assert_int_equal(mkdir("own", 0755), 0);
	assert_int_equal(chown("own", owner, (gid_t)-1), 0);
	assert_ok(op_store_open("own", "current",
				&(struct op_store_access){ .restricted = true, .group = group },
				&err, &store));
	commit_example(store, 0);
	op_store_close(store);
	for (size_t i = 0; i < OP_COUNT_OF(paths); i++) {
		struct stat status;

		assert_int_equal(stat(paths[i], &status), 0);
		assert_int_equal(status.st_mode & ACCESSPERMS, i ? 0640 : 0750);
		assert_int_equal(status.st_uid, owner);
		assert_int_equal(status.st_gid, group);
	}
}

TEST(many_images_need_few_descriptors)
{
	OP_AUTO(reading_deinit) struct reading reading;
	struct rlimit usual;
	struct op_error err;

	assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 24, usual.rlim_max }), 0);

	struct op_store *store = open_store("many");

	for (uint32_t i = 0; i < 100; i++) {
		struct op_image image = { .id = op_id_make(OP_ID_CONTENT, &i, sizeof(i)),
					  .kind = OP_IMAGE_FILE,
					  .name = "/lib/same.so" };

		assert_ok(op_sink_put(op_store_sink(store), image, &image, &err));
	}
	assert_ok(op_store_commit(store, &err));
	op_store_close(store);
	read_session("many" CURRENT, &reading);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
	assert_int_equal(reading.transcript.lines.len, 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(flushes_add_up_across_writers_and_small_images_share_a_file),
		cmocka_unit_test(a_small_image_gets_its_own_file_once_it_has_filled_a_block),
		cmocka_unit_test(a_batch_with_nothing_new_writes_nothing),
		cmocka_unit_test(an_aborted_batch_leaves_nothing_and_can_be_put_again),
		cmocka_unit_test(a_replacement_is_one_step_and_a_snapshot_outlives_it),
		cmocka_unit_test(a_reader_that_races_with_a_writer_sees_whole_flushes),
		cmocka_unit_test(a_session_has_one_writer),
		cmocka_unit_test(sessions_are_renamed_and_removed),
		cmocka_unit_test(foreign_files_are_left_alone),
		cmocka_unit_test(no_link_is_followed),
		cmocka_unit_test(restricted_files_belong_to_the_directorys_owner_and_the_group),
		cmocka_unit_test(many_images_need_few_descriptors),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
