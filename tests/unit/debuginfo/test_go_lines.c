// SPDX-License-Identifier: GPL-2.0-or-later
/* Every format of Go's function table. go_table.S has the truth. */
#include "libdebuginfo/lines.h"
#include "libimage/go/naming.h"
#include "libimage/go/table.h"
#include "libutil/buffer.h"
#include "tests/unit/image/inputs.h"

static const int releases[] = { 16, 18, 20, 26, 27 };

static void build(int release, const char *target, int gap, const char *link_flags)
{
	need_tool("clang");
	need_tool("ld.lld");
	shell("clang --target=%s-linux-gnu -DRELEASE=%d -DGAP=%d -c -o go.o "
	      "\"$OPSAMPLE_SOURCE_DIR\"/tests/unit/debuginfo/go_table.S && "
	      "ld.lld -e 0 -s -Ttext=0x20000 %s go.o -o go",
	      target, release, gap, link_flags);
}

/* Check all that is known of the code at @offset: "FUNCTION FRAME [SITE CALLEE]... LINE". */
static void check_at(struct op_binary *binary, uint64_t offset, const char *expected)
{
	OP_AUTO(op_lines_close_at) struct op_lines *lines = NULL;
	OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };
	const uint64_t address = 0x20000 + offset;
	struct op_go_function function;
	struct op_inlined_calls calls;
	struct op_source_line line;
	struct op_go_table table;
	struct op_error err;
	uint32_t frame_size;
	uint64_t key;

	assert_true(op_binary_address_key(binary, address, &key));
	op_buffer_printf(&text, "%s", name_of(binary, OP_IMAGE_FILE, "", key));
	if (op_go_table_init(&table, op_binary_elf(binary)) &&
	    op_go_function_at(&table, address, &function) &&
	    op_go_frame_size(&table, &function, address, &frame_size))
		op_buffer_printf(&text, " %u", frame_size);
	assert_ok(op_lines_open(binary, "", &err, &lines));
	assert_ok(op_lines_inlined(lines, address, &err, &calls));
	for (size_t i = 0; i < calls.len; i++)
		op_buffer_printf(&text, " %s:%u %s", calls.items[i].site.file,
				 calls.items[i].site.line, calls.items[i].function);
	assert_ok(op_lines_find(lines, &address, 1, &err, &line));
	if (line.file)
		op_buffer_printf(&text, " %s:%u", line.file, line.line);
	assert_string_equal(op_buffer_text(&text), expected);
}

static void check_program(uint64_t gap)
{
	AUTO_BINARY *binary = open_binary("go");
	struct op_go_function last;
	struct op_go_table table;

	check_at(binary, 7, "main.outer 0 /src/a.go:10");
	check_at(binary, 8, "main.outer 24 /src/a.go:11");
	check_at(binary, 16, "main.outer 24 /src/a.go:11 main.middle /src/b.go:21");
	check_at(binary, 31,
		 "main.outer 24 /src/a.go:11 main.middle /src/b.go:21 main.inner /src/b.go:31");
	check_at(binary, 39, "main.outer 24 /src/a.go:12");
	check_at(binary, 40, "");
	check_at(binary, 47 + gap, "");
	check_at(binary, 48 + gap, "main.last.1 0 /src/a.go:40");
	assert_true(op_go_table_init(&table, op_binary_elf(binary)));
	assert_true(op_go_function_at(&table, 0x20000 + gap + 63, &last));
	assert_int_equal(last.start, 0x20000 + gap + 48);
	assert_int_equal(last.size, 16);
	assert_int_equal(last.id, 7);
	assert_int_equal(last.flags, OP_GO_OUTERMOST | OP_GO_WRITES_SP);
	assert_false(op_go_function_at(&table, 0x20000 + gap + 64, &last));
	assert_false(op_go_function_at(&table, 0x20000 - 1, &last));
}

TEST(pointers_that_only_relocations_hold)
{
	for (size_t i = 0; i < OP_COUNT_OF(releases); i++) {
		build(releases[i], "x86_64", 0, "-pie");
		check_program(0);
	}
}

TEST(a_big_endian_32_bit_program_in_several_text_sections)
{
	for (size_t i = 0; i < OP_COUNT_OF(releases); i++) {
		build(releases[i], "powerpc", 32, "");
		check_program(32);
	}
}

TEST(a_file_without_section_headers)
{
	build(20, "x86_64", 0, "");
	/* This zeroes e_shoff. */
	shell("dd if=/dev/zero of=go bs=1 seek=40 count=8 conv=notrunc status=none");
	check_program(0);
}

TEST(an_unknown_format_gives_nothing)
{
	build(20, "x86_64", 0, "");
	shell("LC_ALL=C sed -i 's/\\xf1\\xff\\xff\\xff/\\xf2\\xff\\xff\\xff/' go");
	AUTO_BINARY *binary = open_binary("go");

	check_at(binary, 8, "");
}

TEST(the_symbol_table_spells_some_names_differently)
{
	assert_true(op_go_names_agree("runtime.goexit.abi0", "runtime.goexit"));
	assert_true(op_go_names_agree("main.(*T[...]).Put", "main.(*T[go.shape.[]int_0]).Put"));
	assert_false(op_go_names_agree("main.(*T[...]).Put", "main.(*T[go.shape.int_0]).Get"));
	assert_false(op_go_names_agree("main.run", "main.run.func1"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pointers_that_only_relocations_hold),
		cmocka_unit_test(a_big_endian_32_bit_program_in_several_text_sections),
		cmocka_unit_test(a_file_without_section_headers),
		cmocka_unit_test(an_unknown_format_gives_nothing),
		cmocka_unit_test(the_symbol_table_spells_some_names_differently),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
