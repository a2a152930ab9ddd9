// SPDX-License-Identifier: GPL-2.0-or-later
/* The instructions are as V8 emits them for short functions. */
#include <string.h>

#include "libcollect/runtimes/node/phase.h"
#include "libcollect/runtimes/node/table.h"
#include "tests/unit/unit.h"

struct instruction {
	const char *bytes;
	size_t len;
	enum op_v8_phase phase;
};

#define AT(bytes, phase) \
	{ \
		bytes, sizeof(bytes) - 1, OP_V8_##phase \
	}

/* Each instruction of a function has its phase, in the window that the walker would copy. */
static void check(const struct instruction *function, size_t count, uint8_t return_register)
{
	uint8_t code[256];
	size_t at = 0;

	memset(code, 0xcc, sizeof(code));
	for (size_t i = 0; i < count; at += function[i++].len)
		memcpy(code + OP_NODE_CODE_BEFORE + at, function[i].bytes, function[i].len);
	at = 0;
	for (size_t i = 0; i < count; at += function[i++].len) {
		const struct op_v8_place place =
			op_v8_place_in(code + at, OP_NODE_CODE_BEFORE + OP_NODE_CODE_AFTER,
				       OP_NODE_CODE_BEFORE, (uint32_t)(0x1040 + at));

		assert_int_equal(place.phase, function[i].phase);
		if (place.phase == OP_V8_DROPPING_ARGUMENTS)
			assert_int_equal(place.return_register, return_register);
	}
}

TEST(turbofan_checks_its_code_before_it_builds_a_frame)
{
	static const struct instruction function[] = {
		AT("\x48\x8b\x59\xf8", ENTERING), /* mov rbx, [rcx - 8] */
		AT("\xf6\x43\x35\x01", ENTERING), /* test byte [rbx + 0x35], 1 */
		AT("\x0f\x85\xb2\x75\xe4\x1f", ENTERING), /* jne */
		AT("\x55", ENTERING), /* push rbp */
		AT("\x48\x89\xe5", ENTERING), /* mov rbp, rsp */
		AT("\x56", BUILDING), /* push rsi */
		AT("\x57", BUILDING), /* push rdi */
		AT("\x50", BODY), /* push rax */
		AT("\x56", BODY), /* push rsi, as an argument */
		AT("\x57", BODY), /* push rdi, as an argument */
		AT("\xff\xd1", BODY), /* call rcx */
		AT("\x48\x8b\xe5", BODY), /* mov rsp, rbp */
		AT("\x5d", DROPPING_FRAME), /* pop rbp */
		AT("\x48\x83\xf9\x02", LEAVING), /* cmp rcx, 2 */
		AT("\x7f\x03", LEAVING), /* jg */
		AT("\xc2\x10\x00", LEAVING), /* ret 16 */
		AT("\x41\x5a", LEAVING), /* pop r10 */
		AT("\x48\x8d\x24\xcc", DROPPING_ARGUMENTS), /* lea rsp, [rsp + 8 * rcx] */
		AT("\x41\x52", DROPPING_ARGUMENTS), /* push r10 */
		AT("\xc3", LEAVING), /* ret */
		AT("\x52", BODY), /* push rdx, in code that was moved out of line */
	};

	check(function, OP_COUNT_OF(function), 10);
}

TEST(maglev_uses_other_registers)
{
	static const struct instruction function[] = {
		AT("\x48\x8b\xe5", BODY), /* mov rsp, rbp */
		AT("\x5d", DROPPING_FRAME), /* pop rbp */
		AT("\x49\x83\xf8\x02", LEAVING), /* cmp r8, 2 */
		AT("\x0f\x8f\x03\x00\x00\x00", LEAVING), /* jg */
		AT("\xc2\x10\x00", LEAVING), /* ret 16 */
		AT("\x41\x59", LEAVING), /* pop r9 */
		AT("\x4a\x8d\x24\xc4", DROPPING_ARGUMENTS), /* lea rsp, [rsp + 8 * r8] */
		AT("\x41\x51", DROPPING_ARGUMENTS), /* push r9 */
		AT("\xc3", LEAVING), /* ret */
	};

	check(function, OP_COUNT_OF(function), 9);
}

TEST(baseline_code_has_a_builtin_build_its_frame)
{
	static const struct instruction near[] = {
		AT("\x33\xdb", ENTERING), /* xor ebx, ebx */
		AT("\x49\xbc\xa1\xb8\xe0\x2c\xc0\x0a\x00\x00", ENTERING), /* mov r12, bytecode */
		AT("\xe8\xaf\x6c\xe4\x1f", ENTERING), /* call */
		AT("\x48\x8b\x45\x18", BODY), /* mov rax, [rbp + 24] */
	};
	static const struct instruction far[] = {
		AT("\xbb\x10\x00\x00\x00", ENTERING), /* mov ebx, 16 */
		AT("\x49\xbc\xa1\xb8\xe0\x2c\xc0\x0a\x00\x00", ENTERING), /* mov r12, bytecode */
		AT("\x49\xba\x40\x08\x8d\x01\x00\x00\x00\x00", ENTERING), /* mov r10, builtin */
		AT("\x41\xff\xd2", ENTERING), /* call r10 */
		AT("\x48\x8b\x45\x18", BODY), /* mov rax, [rbp + 24] */
	};

	check(near, OP_COUNT_OF(near), 0);
	check(far, OP_COUNT_OF(far), 0);
}

TEST(a_stub_starts_no_function)
{
	static const struct instruction stub[] = {
		AT("\x55", ENTERING_STUB), /* push rbp */
		AT("\x48\x89\xe5", ENTERING_STUB), /* mov rbp, rsp */
		AT("\x6a\x22", BODY), /* push the kind of frame */
	};

	check(stub, OP_COUNT_OF(stub), 0);
	assert_int_equal(op_v8_place_in(NULL, 0, OP_NODE_CODE_BEFORE, 0).phase, OP_V8_UNKNOWN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(turbofan_checks_its_code_before_it_builds_a_frame),
		cmocka_unit_test(maglev_uses_other_registers),
		cmocka_unit_test(baseline_code_has_a_builtin_build_its_frame),
		cmocka_unit_test(a_stub_starts_no_function),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
