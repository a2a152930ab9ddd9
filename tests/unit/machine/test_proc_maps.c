// SPDX-License-Identifier: GPL-2.0-or-later
/* The parser of /proc/PID/maps, on written lines and on this process's own mappings. */
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "libmachine/proc.h"
#include "libutil/cleanup.h"
#include "tests/unit/unit.h"

#define FIELDS "7f0000001000-7f0000003000 r-xp 0001a000 103:0a 4294967297"

TEST(every_field_is_read_and_a_path_keeps_its_spaces)
{
	char line[] = FIELDS "    /opt/my app/lib.so (deleted)\n";
	struct op_proc_map map;

	assert_true(op_proc_parse_map(line, &map));
	assert_int_equal(map.start, 0x7f0000001000);
	assert_int_equal(map.end, 0x7f0000003000);
	assert_int_equal(map.offset, 0x1a000);
	assert_int_equal(map.device, makedev(0x103, 0xa));
	assert_int_equal(map.inode, 4294967297);
	assert_true(map.executable && !map.writable);
	assert_string_equal(map.path, "/opt/my app/lib.so (deleted)");
}

TEST(anonymous_memory_has_an_empty_path)
{
	char lines[][48] = { "1000-2000 rw-p 00000000 00:00 0 \n",
			     "1000-2000 rw-p 00000000 00:00 0" };
	struct op_proc_map map;

	for (size_t i = 0; i < OP_COUNT_OF(lines); i++) {
		assert_true(op_proc_parse_map(lines[i], &map));
		assert_true(map.writable && !map.executable);
		assert_string_equal(map.path, "");
	}
}

TEST(a_line_that_ends_before_its_inode_is_refused)
{
	const size_t inode_at = strlen(FIELDS) - strlen("4294967297");
	struct op_proc_map map;

	for (size_t len = 0; len <= inode_at; len++) {
		OP_AUTO_FREE char *line = strndup(FIELDS, len);

		assert_false(op_proc_parse_map(line, &map));
	}
}

TEST(a_new_mapping_of_this_process_is_listed_once)
{
	OP_AUTO(op_proc_maps_close) struct op_proc_maps maps = { 0 };
	const size_t size = (size_t)sysconf(_SC_PAGESIZE);
	/* A shared mapping is not merged with its neighbours. */
	void *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int found = 0;

	assert_true(op_proc_maps_open(&maps, (uint32_t)getpid()));
	for (struct op_proc_map map; op_proc_maps_next(&maps, &map);)
		found +=
			map.start == (uintptr_t)page && map.end == map.start + size && map.writable;
	assert_int_equal(found, 1);
	munmap(page, size);
}

TEST(a_missing_task_has_no_mappings)
{
	OP_AUTO(op_proc_maps_close) struct op_proc_maps maps = { 0 };
	struct op_proc_map map;

	assert_false(op_proc_maps_open(&maps, UINT32_MAX));
	assert_false(op_proc_maps_next(&maps, &map));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_field_is_read_and_a_path_keeps_its_spaces),
		cmocka_unit_test(anonymous_memory_has_an_empty_path),
		cmocka_unit_test(a_line_that_ends_before_its_inode_is_refused),
		cmocka_unit_test(a_new_mapping_of_this_process_is_listed_once),
		cmocka_unit_test(a_missing_task_has_no_mappings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
