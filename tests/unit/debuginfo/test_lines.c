// SPDX-License-Identifier: GPL-2.0-or-later
#include "libdebuginfo/lines.h"
#include "libutil/text.h"
#include "tests/unit/image/inputs.h"

/* The label `spot` is in code of line 4, inlined at line 8, which is inlined at line 12. */
static const char source[] =
	"#define INLINE static inline __attribute__((always_inline))\n"
	"INLINE void leaf(void)\n"
	"{\n"
	"	__asm__ volatile(\"spot: nop\");\n"
	"}\n"
	"INLINE void middle(void)\n"
	"{\n"
	"	leaf();\n"
	"}\n"
	"void top(void)\n"
	"{\n"
	"	middle();\n"
	"}\n"
	"__attribute__((section(\".init.text\"))) void init(void) {}\n"
	"__asm__(\".pushsection .bare, \\\"ax\\\"; bare: nop; .popsection\");\n";

static void build(const char *flags)
{
	write_text("nest.c", source);
	shell("cc -O1 -nostdlib -Wl,--build-id %s nest.c -o nest", flags);
}

static struct op_source_line line_at(struct op_lines *lines, uint64_t address)
{
	struct op_source_line line;
	struct op_error err;

	assert_ok(op_lines_find(lines, &address, 1, &err, &line));
	return line;
}

static void check_place(struct op_source_line place, uint32_t line)
{
	assert_non_null(place.file);
	assert_string_equal(op_base_name(place.file), "nest.c");
	assert_int_equal(place.file[0], '/');
	assert_int_equal(access(place.file, R_OK), 0);
	assert_int_equal(place.line, line);
}

static void check_spot(void)
{
	AUTO_BINARY *binary = open_binary("nest");
	OP_AUTO(op_lines_close_at) struct op_lines *lines = NULL;
	uint64_t spot = address_of(binary, "spot");
	struct op_inlined_calls calls;
	struct op_error err;

	assert_ok(op_lines_open(binary, "", &err, &lines));
	check_place(line_at(lines, spot), 4);
	assert_null(line_at(lines, spot + 0x1000000).file);
	assert_ok(op_lines_inlined(lines, spot, &err, &calls));
	assert_int_equal(calls.len, 2);
	assert_string_equal(calls.items[0].function, "middle");
	check_place(calls.items[0].site, 12);
	assert_string_equal(calls.items[1].function, "leaf");
	check_place(calls.items[1].site, 8);
}

TEST(every_dwarf_version_gives_the_line_and_the_inlined_calls)
{
	static const char *const flags[] = {
		"-shared -gdwarf-2", "-shared -gdwarf-3", "-shared -gdwarf-4",
		"-shared -gdwarf-5", "-shared -g -gz",	  "-shared -g -gsplit-dwarf",
	};

	for (size_t i = 0; i < OP_COUNT_OF(flags); i++) {
		build(flags[i]);
		check_spot();
	}
}

TEST(aranges_are_not_needed)
{
	build("-shared -g");
	shell("objcopy --remove-section=.debug_aranges nest");
	check_spot();
}

TEST(modules_and_separate_debug_files)
{
	static const char *const flags[] = { "-shared -g", "-r -g" };

	for (size_t i = 0; i < OP_COUNT_OF(flags); i++) {
		build(flags[i]);
		check_spot();
		shell("objcopy --only-keep-debug nest nest.debug && "
		      "objcopy --strip-debug --add-gnu-debuglink=nest.debug nest");
		check_spot();
	}
}

TEST(code_without_lines_keeps_its_file)
{
	build("-shared -g");
	AUTO_BINARY *binary = open_binary("nest");
	OP_AUTO(op_lines_close_at) struct op_lines *lines = NULL;
	struct op_error err;

	assert_ok(op_lines_open(binary, "", &err, &lines));
	struct op_source_line bare = line_at(lines, address_of(binary, "bare"));

	assert_string_equal(bare.file, "nest.c");
	assert_int_equal(bare.line, 0);
}

TEST(dropped_code_lends_no_line_to_real_code)
{
	write_text("nest.c", "volatile int v;\n"
			     "void dropped(void) { __asm__(\".skip SIZE\"); v++; }\n"
			     "void kept(void) { v++; }\n");
	for (int large = 0; large <= 1; large++) {
		shell("cc -g -nostdlib -pie -fPIE -ffunction-sections -Wl,--gc-sections,-e,kept "
		      "-Wa,--defsym,SIZE=%d nest.c -o nest",
		      large ? 1 << 20 : 4);
		AUTO_BINARY *binary = open_binary("nest");
		OP_AUTO(op_lines_close_at) struct op_lines *lines = NULL;
		struct op_error err;

		assert_ok(op_lines_open(binary, "", &err, &lines));
		assert_int_equal(line_at(lines, address_of(binary, "kept")).line, large ? 0 : 3);
	}
}

TEST(no_debug_information_is_no_failure)
{
	build("-shared");
	AUTO_BINARY *binary = open_binary("nest");
	OP_AUTO(op_lines_close_at) struct op_lines *lines = NULL;
	struct op_inlined_calls calls;
	struct op_error err;

	assert_ok(op_lines_open(binary, "", &err, &lines));
	assert_int_equal(line_at(lines, address_of(binary, "spot")).line, 0);
	assert_ok(op_lines_inlined(lines, address_of(binary, "spot"), &err, &calls));
	assert_int_equal(calls.len, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_dwarf_version_gives_the_line_and_the_inlined_calls),
		cmocka_unit_test(aranges_are_not_needed),
		cmocka_unit_test(modules_and_separate_debug_files),
		cmocka_unit_test(code_without_lines_keeps_its_file),
		cmocka_unit_test(dropped_code_lends_no_line_to_real_code),
		cmocka_unit_test(no_debug_information_is_no_failure),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
