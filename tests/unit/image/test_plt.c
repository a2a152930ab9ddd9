// SPDX-License-Identifier: GPL-2.0-or-later
/* Each call in a small program must land on the stub that is named after its target. */
#include "tests/unit/image/inputs.h"

static const char source[] =
	"int imported(void), taken(void);\n"
	"static int chosen(void) { return 1; }\n"
	"static void *resolve(void) { return chosen; }\n"
	"static int indirect(void) __attribute__((ifunc(\"resolve\")));\n"
	"void *address(void) { return taken; }\n"
	"int calls(void) { int n = imported(); n += taken(); n += indirect(); return n; }\n";

static void check_stubs(const char *prefix, const char *flags)
{
	static const char *const names[] = { "imported@plt", "taken@plt", "indirect@plt" };
	char compiler[64], line[64];

	snprintf(compiler, sizeof(compiler), "%sgcc", prefix);
	need_tool(compiler);
	write_text("calls.c", source);
	shell("%s -shared -fPIC -nostdlib %s calls.c -o calls.so 2>log || ! cat log", compiler,
	      flags);
	shell("%sobjdump --disassemble=calls calls.so | grep -v get_pc_thunk | "
	      "sed -nE 's/.*\\s(call|blx?)\\s+([0-9a-f]+) <.*/\\2/p' >targets",
	      prefix);
	AUTO_BINARY *binary = open_binary("calls.so");
	FILE *targets = fopen("targets", "re");
	uint64_t key;

	assert_non_null(targets);
	for (size_t i = 0; i < OP_COUNT_OF(names); i++) {
		assert_non_null(fgets(line, sizeof(line), targets));
		assert_true(op_binary_address_key(binary, strtoull(line, NULL, 16), &key));
		assert_string_equal(name_of(binary, OP_IMAGE_FILE, "", key), names[i]);
		assert_string_equal(name_of(binary, OP_IMAGE_FILE, "", key + 7), names[i]);
		assert_string_not_equal(name_of(binary, OP_IMAGE_FILE, "", key - 1), names[i]);
	}
	fclose(targets);
}

static void check_linkers(const char *prefix, const char *protection)
{
	check_stubs(prefix, "");
	check_stubs(prefix, "-Wl,-z,now");
	check_stubs(prefix, protection);
	need_tool("ld.lld");
	shell("mkdir -p lld && ln -sf \"$(command -v ld.lld)\" lld/ld");
	check_stubs(prefix, "-Blld/");
}

TEST(stubs_of_x86_64)
{
	check_linkers("x86_64-linux-gnu-", "-fcf-protection -Wl,-z,ibtplt");
}

TEST(stubs_of_i386)
{
	check_linkers("i686-linux-gnu-", "-fcf-protection -Wl,-z,ibtplt");
}

TEST(stubs_of_arm64)
{
	check_linkers("aarch64-linux-gnu-", "-Wl,-z,force-bti,-z,pac-plt");
}

TEST(stubs_of_arm)
{
	check_linkers("arm-linux-gnueabihf-", "-Wl,--long-plt");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stubs_of_x86_64),
		cmocka_unit_test(stubs_of_i386),
		cmocka_unit_test(stubs_of_arm64),
		cmocka_unit_test(stubs_of_arm),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
