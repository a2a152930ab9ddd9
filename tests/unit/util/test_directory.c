// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <string.h>

#include "libutil/cleanup.h"
#include "libutil/directory.h"
#include "libutil/file.h"
#include "tests/unit/scratch.h"

static void make_tree(void)
{
	struct op_error err;

	assert_ok(op_make_directories("top/b/inner", 0700, &err));
	assert_ok(op_make_directories("top/a/skip/hidden", 0700, &err));
	assert_ok(op_make_directories("top/stop/hidden", 0700, &err));
	assert_ok(op_make_directories("top/z", 0700, &err));
	assert_true(symlink("b", "top/link") == 0 || errno == EEXIST);
}

static enum op_walk_step note(const struct op_walk_entry *entry, void *context)
{
	op_buffer_printf(context, "%s%s ", entry->path, S_ISLNK(entry->status.st_mode) ? "@" : "");
	if (!strcmp(entry->name, "skip"))
		return OP_WALK_SKIP_CONTENTS;
	return strcmp(entry->name, "stop") ? OP_WALK_ON : OP_WALK_STOP;
}

static void assert_walk(const char *top, const char *expected)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer seen = { 0 };

	assert_int_equal(op_walk_tree(top, note, &seen), 0);
	assert_string_equal(op_buffer_text(&seen), expected);
}

TEST(a_walk_goes_by_name_and_follows_a_link_only_at_the_top)
{
	make_tree();
	assert_walk("top/", "top/ top/a top/a/skip top/b top/b/inner top/link@ top/stop ");
	assert_walk("top/link", "top/link top/link/inner ");
	assert_walk("absent", "");
}

static bool is_short(const struct dirent *entry)
{
	return strlen(entry->d_name) <= 2;
}

TEST(a_listing_is_sorted_and_filtered)
{
	OP_AUTO(op_file_names_deinit) struct op_file_names listing = { 0 };

	make_tree();
	assert_int_equal(op_list_directory(AT_FDCWD, "absent", NULL, &listing), -1);
	assert_int_equal(errno, ENOENT);
	assert_int_equal(op_list_directory(AT_FDCWD, "top", is_short, &listing), 0);
	assert_int_equal(listing.names.len, 3);
	assert_string_equal(listing.names.items[0], "a");
	assert_string_equal(listing.names.items[2], "z");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_walk_goes_by_name_and_follows_a_link_only_at_the_top),
		cmocka_unit_test(a_listing_is_sorted_and_filtered),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
