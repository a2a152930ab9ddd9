// SPDX-License-Identifier: GPL-2.0-or-later
/* A package must give what libdw reads from the .dwo files that went into it. */
#include "libdebuginfo/lines.h"
#include "libimage/elf/elf_file.h"
#include "libutil/buffer.h"
#include "tests/unit/image/inputs.h"

/* The unlikely branch moves out of line, so that each inlined call has a list of ranges. */
static const char source[] = "#define INLINE static inline __attribute__((always_inline))\n"
			     "static volatile int v;\n"
			     "INLINE void LEAF(int n)\n"
			     "{\n"
			     "	if (__builtin_expect(v == n, 0)) { v = 1; v = 2; v = 3; }\n"
			     "	v++;\n"
			     "}\n"
			     "INLINE void middle(int n) { v--; LEAF(n); v--; }\n"
			     "void FIRST(int n) { v = 4; middle(n); v = 5; }\n"
			     "void SECOND(int n) { v = 6; LEAF(n); v = 7; middle(n + 1); }\n";

/* The second unit has offsets of its own in every section, and its functions are not together. */
static void build(const char *compiler)
{
	write_text("unit.c", source);
	shell("%s -O2 -gsplit-dwarf -fPIC -c unit.c -DLEAF=a_leaf -DFIRST=a1 -DSECOND=a2 -o a.o && "
	      "%s -O2 -gsplit-dwarf -fPIC -c unit.c -DLEAF=b_leaf -DFIRST=b1 -DSECOND=b2 -o b.o "
	      "-ffunction-sections && cc -shared -nostdlib a.o b.o -o both && rm -f both.dwp",
	      compiler, compiler);
}

/* List the inlined calls at every address of the code. */
static void describe(struct op_buffer *text)
{
	AUTO_BINARY *binary = open_binary("both");
	OP_AUTO(op_lines_close_at) struct op_lines *lines = NULL;
	const GElf_Shdr *code = op_elf_section_named(op_binary_elf(binary), ".text");
	struct op_inlined_calls calls;
	struct op_error err;

	assert_ok(op_lines_open(binary, "", &err, &lines));
	for (uint64_t at = 0; at < code->sh_size; at++) {
		assert_ok(op_lines_inlined(lines, code->sh_addr + at, &err, &calls));
		for (size_t i = 0; i < calls.len; i++)
			op_buffer_printf(text, "%s:%u %s %x;", calls.items[i].site.file,
					 calls.items[i].site.line, calls.items[i].function,
					 calls.items[i].namesake);
		op_buffer_printf(text, "\n");
	}
}

static void check_package(const char *compiler, const char *packer)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer loose = { 0 }, packed = { 0 };

	need_tool(packer);
	build(compiler);
	describe(&loose);
	assert_non_null(strstr(op_buffer_text(&loose), "/unit.c:8 a_leaf"));
	assert_non_null(strstr(op_buffer_text(&loose), "/unit.c:10 b_leaf"));
	shell("%s a.dwo b.dwo -o both.dwp && rm a.dwo b.dwo", packer);
	describe(&packed);
	assert_string_equal(op_buffer_text(&packed), op_buffer_text(&loose));
}

TEST(gnu_packages_for_dwarf_4)
{
	check_package("gcc -gdwarf-4", "dwp");
}

TEST(llvm_packages_for_dwarf_4_and_5)
{
	need_tool("clang");
	check_package("clang -gdwarf-4", "llvm-dwp");
	check_package("clang -gdwarf-5", "llvm-dwp");
}

TEST(a_package_of_another_build_gives_nothing)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };

	need_tool("dwp");
	build("gcc -gdwarf-4 -Dmiddle=stale");
	shell("dwp a.dwo b.dwo -o stale.dwp");
	build("gcc -gdwarf-4");
	shell("mv stale.dwp both.dwp && rm a.dwo b.dwo");
	describe(&text);
	assert_null(strchr(op_buffer_text(&text), ';'));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(gnu_packages_for_dwarf_4),
		cmocka_unit_test(llvm_packages_for_dwarf_4_and_5),
		cmocka_unit_test(a_package_of_another_build_gives_nothing),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
