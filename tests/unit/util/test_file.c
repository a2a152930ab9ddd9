// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "tests/unit/scratch.h"

static void save(const char *name, const char *text)
{
	OP_AUTO_CLOSE int dir = open(".", O_RDONLY | O_DIRECTORY);
	struct op_error err;

	assert_ok(op_replace_file(dir, name, text, strlen(text), 0600, &err));
}

static int try_read(const char *path, size_t limit)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer content = { 0 };

	return op_read_file(AT_FDCWD, path, limit, NULL, &content);
}

TEST(a_replaced_file_reads_back)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer content = { 0 };
	struct op_error err;
	char bytes[8];

	save("file", "the older and longer content");
	save("file.new", "left by a crash");
	save("file", "one\ntwo");
	assert_int_equal(access("file.new", F_OK), -1);
	assert_ok(op_read_file(AT_FDCWD, "file", 7, &err, &content));
	assert_string_equal(op_buffer_text(&content), "one\ntwo");
	assert_int_equal(try_read("file", 6), -EFBIG);
	assert_true(op_read_first_line("file", bytes, sizeof(bytes)));
	assert_string_equal(bytes, "one");

	OP_AUTO_CLOSE int fd = op_open_regular(AT_FDCWD, "file", 0);

	assert_int_equal(op_read_at(fd, bytes, 3, 4), 0);
	assert_memory_equal(bytes, "two", 3);
	assert_true(op_read_at(fd, bytes, 4, 4) < 0 && errno == ENODATA);
}

TEST(a_file_without_a_size_is_read_and_limited)
{
	assert_int_equal(try_read("/proc/self/status", 1 << 20), 0);
	assert_int_equal(try_read("/proc/self/status", 10), -EFBIG);
}

TEST(only_regular_files_are_opened)
{
	save("target", "");
	assert_int_equal(mkfifo("fifo", 0600), 0);
	assert_int_equal(symlink("target", "link"), 0);
	assert_int_equal(try_read("fifo", 10), -EINVAL);
	assert_int_equal(try_read(".", 10), -EISDIR);
	assert_int_equal(try_read("absent", 10), -ENOENT);
	assert_int_equal(try_read("link", 0), 0);
	assert_true(op_open_regular(AT_FDCWD, "link", O_NOFOLLOW) < 0 && errno == ELOOP);
}

TEST(directories_are_made_with_their_parents)
{
	struct op_error err;

	assert_ok(op_make_directories("a//b/c/", 0700, &err));
	assert_ok(op_make_directories("a/b/c", 0700, &err));
	save("a/b/c/plain", "");
	assert_int_equal(op_make_directories("a/b/c/plain", 0700, &err), -ENOTDIR);
	assert_int_equal(op_make_directories("a/b/c/plain/d", 0700, &err), -ENOTDIR);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_replaced_file_reads_back),
		cmocka_unit_test(a_file_without_a_size_is_read_and_limited),
		cmocka_unit_test(only_regular_files_are_opened),
		cmocka_unit_test(directories_are_made_with_their_parents),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
