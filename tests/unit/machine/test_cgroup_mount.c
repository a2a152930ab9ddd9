// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "libmachine/cgroup_memory.h"
#include "libmachine/cgroup_mount.h"
#include "libutil/file.h"
#include "tests/unit/scratch.h"

#define UNIFIED "30 24 0:26 / /sys/fs/cgroup/unified rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
#define CPU "31 24 0:27 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
#define PERF "32 24 0:28 /docker/1 /mnt/perf\\040event rw - cgroup cgroup rw,net_cls,perf_event\n"

static void write_text(const char *path, const char *text)
{
	FILE *file = fopen(path, "w");

	assert_non_null(file);
	fputs(text, file);
	fclose(file);
}

static int find(const char *mountinfo, struct op_cgroup_mount *ret)
{
	write_text("mountinfo", mountinfo);
	return op_cgroup_mount_find("mountinfo", NULL, ret);
}

TEST(the_hierarchy_with_the_controller_is_chosen)
{
	struct op_cgroup_mount mount;

	assert_int_equal(find(CPU "cut short - \n", &mount), -ENOENT);
	assert_int_equal(find(CPU UNIFIED, &mount), 0);
	assert_string_equal(mount.point, "/sys/fs/cgroup/unified");
	assert_false(mount.v1);
	assert_int_equal(find(UNIFIED PERF CPU UNIFIED, &mount), 0);
	assert_string_equal(mount.point, "/mnt/perf event");
	assert_true(mount.v1);
}

TEST(every_way_to_name_a_cgroup_leads_to_its_directory)
{
	static const char *const paths[] = { "web", "/web", "/docker/1/web",
					     "/mnt/perf event/web" };
	struct op_cgroup_mount mount;
	char directory[PATH_MAX];

	assert_int_equal(find(PERF, &mount), 0);
	for (size_t i = 0; i < OP_COUNT_OF(paths); i++) {
		assert_true(op_cgroup_directory(&mount, paths[i], directory));
		assert_string_equal(directory, "/mnt/perf event/web");
	}
	assert_null(op_path_below("/docker/12", "/docker/1"));
}

TEST(the_lowest_memory_limit_above_a_process_counts)
{
	assert_int_equal(op_make_directories("v2/slice/service", 0700, NULL), 0);
	assert_int_equal(op_make_directories("v1/job", 0700, NULL), 0);
	write_text("member", "4:memory:/docker/job\n0::/slice/service\n");
	write_text("mounts", "30 24 0:26 / v2 rw - cgroup2 cgroup2 rw\n");
	write_text("v2/slice/service/memory.max", "max\n");
	assert_int_equal(op_cgroup_memory_limit("mounts", "member"), UINT64_MAX);
	write_text("v2/slice/service/memory.high", "9000\n");
	assert_int_equal(op_cgroup_memory_limit("mounts", "member"), 9000);
	write_text("v2/slice/memory.max", "8000\n");
	assert_int_equal(op_cgroup_memory_limit("mounts", "member"), 8000);
	write_text("v2/memory.high", "7000\n");
	assert_int_equal(op_cgroup_memory_limit("mounts", "member"), 7000);

	write_text("mounts", "30 24 0:26 / v2 rw - cgroup2 cgroup2 rw\n"
			     "31 24 0:27 /docker v1 rw - cgroup cgroup rw,memory\n");
	write_text("v1/job/memory.limit_in_bytes", "6000\n");
	assert_int_equal(op_cgroup_memory_limit("mounts", "member"), 6000);
	write_text("v1/job/memory.stat", "rss 1\nhierarchical_memory_limit 5000\n");
	assert_int_equal(op_cgroup_memory_limit("mounts", "member"), 5000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_lowest_memory_limit_above_a_process_counts),
		cmocka_unit_test(the_hierarchy_with_the_controller_is_chosen),
		cmocka_unit_test(every_way_to_name_a_cgroup_leads_to_its_directory),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
