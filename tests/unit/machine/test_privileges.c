// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "libmachine/privileges.h"
#include "tests/unit/unit.h"

enum { ROOT = 1, PERFMON = 2, DEBIAN = 4, OLD_KERNEL = 8, NAMESPACE = 16 };

static struct op_privileges privileges(long paranoid, int flags)
{
	return (struct op_privileges){ .paranoid = paranoid,
				       .needs_sys_admin = flags & DEBIAN && paranoid > 2,
				       .kernel_has_perfmon = !(flags & OLD_KERNEL),
				       .in_user_namespace = flags & NAMESPACE,
				       .is_root = flags & ROOT,
				       .has_perfmon = flags & PERFMON };
}

TEST(the_advice_suits_the_user)
{
	static const struct {
		long paranoid;
		int flags;
		enum op_reach reach;
		const char *has, *lacks;
	} cases[] = {
		{ 3, DEBIAN, OP_REACH_OWN, "sudo sysctl kernel.perf_event_paranoid=2", "PERFMON" },
		{ 4, DEBIAN, OP_REACH_SYSTEM, "paranoid=0", "PERFMON" },
		{ 3, DEBIAN | ROOT | PERFMON, OP_REACH_SYSTEM, "paranoid=2", "root" },
		{ 3, DEBIAN | PERFMON, OP_REACH_SYSTEM, "CAP_SYS_ADMIN", "PERFMON" },
		{ 3, 0, OP_REACH_SYSTEM, "CAP_PERFMON", "SYS_ADMIN" },
		{ 2, 0, OP_REACH_KERNEL, "paranoid=1", "SYS_ADMIN" },
		{ 2, ROOT, OP_REACH_SYSTEM, "CAP_PERFMON", "root" },
		{ 2, OLD_KERNEL, OP_REACH_SYSTEM, "CAP_SYS_ADMIN", "PERFMON" },
		{ 2, NAMESPACE, OP_REACH_SYSTEM, "outside this user namespace", "SYS_ADMIN" },
		{ 0, 0, OP_REACH_STRANGER, "CAP_PERFMON", "sysctl" },
	};

	for (size_t i = 0; i < OP_COUNT_OF(cases); i++) {
		const struct op_privileges held = privileges(cases[i].paranoid, cases[i].flags);
		const struct op_advice advice = op_privileges_advise(&held, cases[i].reach);

		assert_false(op_privileges_allow(&held, cases[i].reach));
		assert_non_null(strstr(advice.text, cases[i].has));
		assert_null(strstr(advice.text, cases[i].lacks));
		assert_int_equal(advice.text[strlen(advice.text) - 1], '.');
	}
}

TEST(a_level_above_2_is_like_2_on_other_kernels)
{
	const struct op_privileges plain = privileges(3, 0), capable = privileges(3, PERFMON);

	assert_true(op_privileges_allow(&plain, OP_REACH_OWN));
	assert_false(op_privileges_allow(&plain, OP_REACH_KERNEL));
	assert_true(op_privileges_allow(&capable, OP_REACH_STRANGER));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_advice_suits_the_user),
		cmocka_unit_test(a_level_above_2_is_like_2_on_other_kernels),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
