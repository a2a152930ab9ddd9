// SPDX-License-Identifier: GPL-2.0-or-later
/* tests/golden/v1/daemonrc was written by the first release's opcontrol, and never changes. */
#include <limits.h>

#include "libcollect/options.h"
#include "libcontrol/settings/file.h"
#include "tests/unit/format/example.h"
#include "tests/unit/unit.h"

TEST(every_setting_of_the_golden_daemonrc_is_read)
{
	OP_AUTO(op_settings_deinit) struct op_settings settings = { 0 };
	struct op_error err;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/tests/golden/v1/daemonrc",
		 getenv("OPSAMPLE_SOURCE_DIR") ?: ".");
	OP_AUTO(op_buffer_deinit) struct op_buffer file = load_file(path);

	assert_ok(op_settings_init(&settings, &err));
	assert_ok(op_daemonrc_parse(file.data, file.len, path, 0, &err, &settings));
	assert_string_equal(settings.session_dir, "/srv/my \"profiles\"");
	assert_int_equal(settings.events.len, 2);
	assert_string_equal(settings.events.items[0], "TIMER:2000000");
	assert_string_equal(settings.events.items[1], "PAGE_FAULTS:100");
	assert_int_equal(settings.separate, OP_SEPARATE_LIB | OP_SEPARATE_KERNEL |
						    OP_SEPARATE_THREAD | OP_SEPARATE_CPU |
						    OP_SEPARATE_CGROUP);
	assert_null(settings.vmlinux);
	assert_int_equal(settings.images.len, 2);
	assert_string_equal(settings.images.items[0], "/opt/server");
	assert_string_equal(settings.images.items[1], "/opt/client");
	assert_int_equal(settings.cgroups.len, 1);
	assert_string_equal(settings.cgroups.items[0], "/");
	assert_int_equal(settings.stack_depth, 12);
	assert_string_equal(settings.unwind.word, "fp");
	assert_int_equal(settings.stack_copy, 4096);
	assert_int_equal(settings.buffer_size, 90000);
	assert_int_equal(settings.buffer_watershed, 1000);
	assert_int_equal(settings.cpu_buffer_size, 8000);
	assert_int_equal(settings.kernel_range.start, 0xc000);
	assert_int_equal(settings.kernel_range.end, 0xd000);
	assert_int_equal(settings.frequency, 99);
	assert_int_equal(settings.flush_interval, 60);
	assert_int_equal(settings.max_size, 16 << 20);
	assert_int_equal(settings.max_memory, 8 << 20);
	assert_int_equal(settings.include_idle, 1);
	assert_string_equal(settings.backend.word, "perf");
	assert_string_equal(settings.group, "0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_setting_of_the_golden_daemonrc_is_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
