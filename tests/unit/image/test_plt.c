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

TEST(the_lazy_half_of_an_ibt_stub)
{
	static const char *const prefixes[] = { "x86_64-linux-gnu-", "i686-linux-gnu-" };

	for (size_t i = 0; i < OP_COUNT_OF(prefixes); i++) {
		char line[64];

		check_stubs(prefixes[i], "-fcf-protection -Wl,-z,ibtplt,-z,lazy");
		shell("%sobjdump -h calls.so | awk '$2 == \".plt\" { print $6 }' >offset",
		      prefixes[i]);
		OP_AUTO(fclose_at) FILE *file = fopen("offset", "re");

		assert_non_null(fgets(line, sizeof(line), file));
		uint64_t header = strtoull(line, NULL, 16);
		AUTO_BINARY *binary = open_binary("calls.so");

		assert_string_not_equal(name_of(binary, OP_IMAGE_FILE, "", header + 15),
					"imported@plt");
		assert_string_equal(name_of(binary, OP_IMAGE_FILE, "", header + 16),
				    "imported@plt");
		assert_string_equal(name_of(binary, OP_IMAGE_FILE, "", header + 31),
				    "imported@plt");
		assert_string_not_equal(name_of(binary, OP_IMAGE_FILE, "", header + 32),
					"imported@plt");
	}
}

TEST(a_vdso_entry_names_the_code_that_it_alone_jumps_to)
{
	static const char *const compilers[] = { "x86_64-linux-gnu-", "aarch64-linux-gnu-" };

	write_text("vdso.c", "#define HIDDEN static __attribute__((noipa)) int\n"
			     "HIDDEN own(int *p) { return p[0] * p[1] + p[2]; }\n"
			     "HIDDEN shared(int *p) { return p[3] * p[4] - p[5]; }\n"
			     "int entry(int *p) { return own(p); }\n"
			     "int one(int *p) { return shared(p); }\n"
			     "int two(int *p) { return shared(p); }\n");
	need_tool("x86_64-linux-gnu-gcc");
	need_tool("aarch64-linux-gnu-gcc");
	for (size_t i = 0; i < OP_COUNT_OF(compilers); i++) {
		shell("%sgcc -O2 -fno-ipa-icf -shared -fPIC -nostdlib vdso.c -o full.so && "
		      "%sstrip -o vdso.so full.so",
		      compilers[i], compilers[i]);
		const uint64_t own = key_of("full.so", "own"), shared = key_of("full.so", "shared");
		AUTO_BINARY *binary = open_binary("vdso.so");

		assert_string_equal(name_of(binary, OP_IMAGE_VDSO, "", own + 4), "entry");
		assert_string_equal(name_of(binary, OP_IMAGE_VDSO, "", shared), "");
		assert_string_equal(name_of(binary, OP_IMAGE_FILE, "", own), "");
	}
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
		cmocka_unit_test(the_lazy_half_of_an_ibt_stub),
		cmocka_unit_test(a_vdso_entry_names_the_code_that_it_alone_jumps_to),
		cmocka_unit_test(stubs_of_arm64),
		cmocka_unit_test(stubs_of_arm),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
