// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "libmachine/perf_abi.h"
#include "tests/unit/unit.h"

TEST(the_newer_flags_are_where_the_kernels_header_has_them)
{
	static const struct perf_event_attr with_ksymbol = { .mmap = 1, .ksymbol = 1 };
	static const struct perf_event_attr with_cgroup = { .mmap = 1, .cgroup = 1 };
	struct perf_event_attr attr = with_ksymbol;

	assert_true(op_perf_has_flag(&attr, OP_PERF_KSYMBOL));
	assert_false(op_perf_has_flag(&attr, OP_PERF_CGROUP));
	op_perf_set_flag(&attr, OP_PERF_KSYMBOL, false);
	op_perf_set_flag(&attr, OP_PERF_CGROUP, true);
	op_perf_set_flag(&attr, OP_PERF_CGROUP, true);
	assert_memory_equal(&attr, &with_cgroup, sizeof(attr));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_newer_flags_are_where_the_kernels_header_has_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
