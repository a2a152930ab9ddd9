// SPDX-License-Identifier: GPL-2.0-or-later
/* Decodes the code of cases.s, in this program's own file. */
#include "tests/unit/unit.h"

#include <link.h>
#include <stdio.h>

#include "libcollect/access/calibration.h"
#include "libcollect/access/guards.h"
#include "libimage/binary.h"

struct sample_case {
	uint64_t offset, address;
	char what[16];
};

__asm__(".include \"tests/unit/access/cases.s\"");
extern const struct sample_case cases[], cases_end[];
extern const char case_code[];

static const char *const names[] = {
	[OP_ACCESS_READ] = "read",
	[OP_ACCESS_WRITE] = "write",
	[OP_ACCESS_READ_WRITE] = "read-write",
	[OP_ACCESS_NO_MEMORY] = "no-memory",
	[OP_ACCESS_JOIN] = "join",
	[OP_ACCESS_OVERWRITTEN] = "overwritten",
	[OP_ACCESS_THREAD_LOCAL] = "thread-local",
	[OP_ACCESS_MANY_ADDRESSES] = "many-addresses",
	[OP_ACCESS_COMPUTED_JUMP] = "computed-jump",
	[OP_ACCESS_UNKNOWN_CODE] = "unknown-code",
};

/* The program itself is the first that the loader lists. */
static int take_bias(struct dl_phdr_info *info, OP_UNUSED size_t size, void *bias)
{
	*(uint64_t *)bias = info->dlpi_addr;
	return 1;
}

static bool is_as_expected(struct op_guarded_code *code, const struct op_elf *elf, uint64_t start,
			   const struct sample_case *expected)
{
	const struct op_access_rule rule =
		op_access_rule_before(code, elf, start + expected->offset);
	struct op_registers registers = { 0 };

	for (uint64_t i = 0; i < OP_MAX_REGISTERS; i++)
		registers.values[i] = (i + 1) * 0x100001000;
	const uint64_t address =
		op_access_has_address(rule.access) ? op_access_address(&rule, &registers) : 0;
	char what[32];

	snprintf(what, sizeof(what), rule.leeway ? "%s+%d" : "%s", names[rule.access], rule.leeway);
	if (!strcmp(what, expected->what) && address == expected->address)
		return true;
	print_error("case_code+%#lx: %s %#lx, and not %s %#lx\n", expected->offset, what, address,
		    expected->what, expected->address);
	return false;
}

/* Functions are decoded as they are asked about, so each case is also asked first and alone. */
TEST(each_sample_gets_its_address_or_its_reason)
{
	OP_AUTO(op_binary_close_at) struct op_binary *binary = NULL;
	struct op_error err;
	uint64_t bias = 0;
	size_t wrong = 0;

	assert_ok(op_binary_open("/proc/self/exe", &err, &binary));
	dl_iterate_phdr(take_bias, &bias);
	const struct op_elf *elf = op_binary_elf(binary);
	const uint64_t start = (uintptr_t)case_code - bias;
	const size_t count = ((uintptr_t)cases_end - (uintptr_t)cases) / sizeof(*cases);
	OP_AUTO(op_guarded_code_destroy_at) struct op_guarded_code *shared =
		op_guarded_code_create(elf);

	assert_true(count > 50);
	for (size_t i = 0; i < count; i++) {
		OP_AUTO(op_guarded_code_destroy_at) struct op_guarded_code *fresh =
			op_guarded_code_create(elf);

		wrong += !is_as_expected(shared, elf, start, &cases[i]) ||
			 !is_as_expected(fresh, elf, start, &cases[i]);
	}
	assert_int_equal(wrong, 0);
}

TEST(a_timer_that_skids_is_refused)
{
	struct op_error err;

	assert_ok(op_skid_check((struct op_skid){ 400, 360 }, "TIMER", &err));
	assert_int_equal(op_skid_check((struct op_skid){ 400, 359 }, "TIMER", &err), -EOPNOTSUPP);
	assert_non_null(strstr(err.message, "89% of the samples landed directly after"));
	assert_non_null(strstr(err.hint, "PAGE_FAULTS"));
}

TEST(a_timer_that_gives_too_few_samples_is_refused)
{
	struct op_error err;

	assert_int_equal(op_skid_check((struct op_skid){ 0, 0 }, "TIMER", &err), -EOPNOTSUPP);
	assert_int_equal(op_skid_check((struct op_skid){ 20, 20 }, "TIMER", &err), -EOPNOTSUPP);
	assert_non_null(strstr(err.message, "got only 20"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_sample_gets_its_address_or_its_reason),
		cmocka_unit_test(a_timer_that_skids_is_refused),
		cmocka_unit_test(a_timer_that_gives_too_few_samples_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
