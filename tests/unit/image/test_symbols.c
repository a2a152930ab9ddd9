// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>

#include "libimage/debug_file.h"
#include "libimage/symbols/names.h"
#include "libutil/file.h"
#include "libutil/hash.h"
#include "tests/unit/image/inputs.h"

/* This source has no instructions, so that the assembler of any architecture accepts it. */
static const char layout[] =
	".macro fn name, size\n .type \\name, %function\n .size \\name, \\size\n\\name:\n.endm\n"
	".text\n .globl first, __alias, weak_alias, strong, cstrong, _global, last\n"
	".weak weak_alias, weak\n"
	"fn first, 16\n .skip 32\n"
	"label: .skip 16\n"
	"fn outer, 48\n .skip 8\n loop: .skip 8\n fn nested, 8\n .skip 24\n late: .skip 24\n"
	"fn __alias, 8\n fn weak_alias, 8\n fn local_alias, 8\n .skip 8\n"
	"fn weak, 8\n fn cstrong, 8\n fn strong, 8\n .skip 8\n"
	"fn local, 8\n fn _global, 8\n .skip 8\n"
	"_stext: .skip 8\n .type table, %object\n .size table, 4\n table: .skip 8\n"
	"fn versioned, 8\n .skip 8\n"
	"last: .skip 16\n"
	".section .other, \"ax\"\n .skip 16\n fn elsewhere, 64\n .skip 64\n";

enum { LAYOUT_SIZE = 192, STEXT = 136 };

static const struct op_name expected[] = {
	{ 0, 16, "first" },    { 32, 16, "label" },	 { 48, 48, "outer" },
	{ 64, 8, "nested" },   { 112, 8, "weak_alias" }, { 120, 8, "strong" },
	{ 128, 8, "_global" }, { STEXT, 8, "_stext" },	 { 152, 8, "versioned" },
	{ 160, 16, "last" },
};

static const char *expected_at(uint64_t offset)
{
	for (size_t i = OP_COUNT_OF(expected); i-- > 0;)
		if (offset - expected[i].start < expected[i].size)
			return expected[i].name;
	return "";
}

static void check_layout(const char *path, enum op_image_kind kind, uint64_t base)
{
	OP_AUTO(op_name_list_deinit) struct op_name_list list = { 0 };
	AUTO_BINARY *binary = open_binary(path);
	uint64_t keys[LAYOUT_SIZE];
	struct op_error err;

	for (size_t i = 0; i < LAYOUT_SIZE; i++) {
		keys[i] = base + i;
		assert_string_equal(name_of(binary, kind, "", keys[i]), expected_at(i));
	}
	assert_ok(op_binary_name_keys(binary, kind, "", keys, LAYOUT_SIZE, &err, &list));
	assert_int_equal(list.names.len, OP_COUNT_OF(expected));
	for (size_t i = 0; i < list.names.len; i++) {
		assert_string_equal(list.names.items[i].name, expected[i].name);
		assert_int_equal(list.names.items[i].start, base + expected[i].start);
		assert_int_equal(list.names.items[i].size, expected[i].size);
	}
}

static void link_layout(const char *compiler, const char *flags)
{
	need_tool(compiler);
	write_text("layout.s", layout);
	shell("%s -nostdlib -Wl,-e,first,-z,noexecstack %s layout.s -o layout", compiler, flags);
}

static void check_linked(const char *compiler, const char *flags)
{
	link_layout(compiler, flags);
	check_layout("layout", OP_IMAGE_FILE, key_of("layout", "first"));
}

TEST(names_end_where_their_symbols_do)
{
	check_linked("cc", "-static");
	check_linked("cc", "-pie -Wl,-z,max-page-size=0x200000");
}

TEST(lld_layout)
{
	need_tool("ld.lld");
	check_linked("cc", "-pie -fuse-ld=lld");
}

TEST(class_32)
{
	check_linked("i686-linux-gnu-gcc", "-static");
}

TEST(big_endian)
{
	check_linked("s390x-linux-gnu-gcc", "-static");
	check_linked("s390x-linux-gnu-gcc", "-static -m31");
}

TEST(thumb_bit_and_mapping_symbols)
{
	need_tool("arm-linux-gnueabihf-gcc");
	write_text("thumb.s",
		   ".thumb\n .globl f\n .thumb_func\n f: nop\n nop\n .word 1\n nop\n nop\n");
	shell("arm-linux-gnueabihf-gcc -nostdlib -static -Wl,-e,f thumb.s -o thumb");
	uint64_t start = key_of("thumb", "f");

	assert_int_equal(start % 2, 0);
	for (uint64_t i = 0; i < 12; i++)
		assert_string_equal(name_in_file("thumb", "", start + i), "f");
}

TEST(module_keys_are_offsets_in_text)
{
	write_text("layout.s", layout);
	shell("cc -c layout.s -o layout.ko && objcopy --redefine-sym versioned=versioned@@V1 layout.ko");
	check_layout("layout.ko", OP_IMAGE_MODULE, 0);
}

TEST(kernel_keys_count_from_stext_or_else_text)
{
	link_layout("cc", "-static");
	AUTO_BINARY *kernel = open_binary("layout");
	uint64_t address;

	assert_string_equal(name_of(kernel, OP_IMAGE_KERNEL, "", 160 - STEXT), "last");
	assert_true(op_binary_key_address(kernel, OP_IMAGE_KERNEL, "", 160 - STEXT, &address));
	assert_int_equal(address, address_of(kernel, "last"));
	shell("objcopy --strip-symbol=_stext layout bare");
	AUTO_BINARY *bare = open_binary("bare");

	assert_string_equal(name_of(bare, OP_IMAGE_KERNEL, "", 160), "last");
}

static struct op_buffer read_whole(const char *path)
{
	struct op_buffer content = { 0 };
	struct op_error err;

	assert_ok(op_read_file(AT_FDCWD, path, 1 << 24, &err, &content));
	return content;
}

TEST(stripped_files_name_only_their_exports)
{
	static const char *const styles[] = { "-Wl,--hash-style=gnu", "-Wl,--hash-style=sysv" };

	for (size_t i = 0; i < OP_COUNT_OF(styles); i++) {
		build_library("full.so", 0, styles[i]);
		shell("strip full.so -o stripped.so");
		assert_string_equal(name_in_file("stripped.so", "", key_of("full.so", "shown")),
				    "shown");
		assert_string_equal(name_in_file("stripped.so", "", key_of("full.so", "inner")),
				    "");

		/* The section headers come last, so this cuts them off. */
		shell("truncate -s -1 stripped.so");
		assert_string_equal(name_in_file("stripped.so", "", key_of("full.so", "shown")),
				    "shown");
	}
}

TEST(debug_links_are_followed_only_to_the_same_build)
{
	static const char *const styles[] = { "", "-Wl,--build-id=none" };

	for (size_t i = 0; i < OP_COUNT_OF(styles); i++) {
		build_library("full.so", 0, styles[i]);
		build_library("other.so", 1, styles[i]);
		uint64_t key = key_of("full.so", "inner");

		shell("mkdir -p .debug && objcopy --only-keep-debug full.so .debug/x.dbg && "
		      "objcopy --strip-all --add-gnu-debuglink=.debug/x.dbg full.so linked.so");
		assert_string_equal(name_in_file("linked.so", "", key), "inner");
		shell("objcopy --only-keep-debug other.so .debug/x.dbg");
		assert_string_equal(name_in_file("linked.so", "", key), "");
	}
}

TEST(debug_files_are_found_by_build_id_under_the_root)
{
	build_library("full.so", 0, "-Wl,--build-id=0xabcdef0123456789");
	shell("d=root/usr/lib/debug/.build-id/ab && mkdir -p $d && strip full.so -o stripped.so && "
	      "objcopy --only-keep-debug full.so root/real && ln -s /real $d/cdef0123456789.debug");
	AUTO_BINARY *binary = open_binary("stripped.so");

	assert_memory_equal(op_id_text(&op_binary_image(binary)->id).text, "abcdef0123456789-", 17);
	assert_string_equal(op_binary_debug_path(binary, "root"), "root/real");
	assert_string_equal(name_of(binary, OP_IMAGE_FILE, "root", key_of("full.so", "inner")),
			    "inner");
}

TEST(mini_debug_info_adds_to_the_exports)
{
#ifndef HAVE_LZMA
	skip_because("liblzma-dev was not installed for this build");
#endif
	build_library("full.so", 0, "");
	shell("objcopy --only-keep-debug full.so mini && strip -g -N shown mini && xz -1f mini && "
	      "objcopy --strip-all --add-section .gnu_debugdata=mini.xz full.so mini.so");
	assert_string_equal(name_in_file("mini.so", "", key_of("full.so", "inner")), "inner");
	assert_string_equal(name_in_file("mini.so", "", key_of("full.so", "shown")), "shown");
}

TEST(former_content_identity_is_the_size_and_the_code)
{
	link_layout("cc", "-static -Wl,--build-id=none,-z,separate-code");
	OP_AUTO(op_buffer_deinit) struct op_buffer file = read_whole("layout");
	AUTO_BINARY *binary = open_binary("layout");
	const struct op_image *image = op_binary_image(binary);
	const struct op_segment *code = &image->segments[1];
	uint8_t bytes[OP_DIGEST_SIZE];
	struct op_digest digest;

	assert_int_equal(code->offset, key_of("layout", "first"));
	op_digest_init(&digest);
	op_digest_add_u64(&digest, file.len);
	op_digest_add(&digest, file.data + code->offset, (size_t)code->size);
	op_digest_finish(&digest, bytes);
	assert_int_equal(image->former.kind, OP_ID_CONTENT);
	assert_memory_equal(image->former.bytes, bytes, sizeof(bytes));
}

TEST(programs_are_told_from_libraries)
{
	build_library("full.so", 0, "");
	link_layout("cc", "-static-pie");
	AUTO_BINARY *library = open_binary("full.so");
	AUTO_BINARY *program = open_binary("layout");

	assert_false(op_binary_is_program(library));
	assert_true(op_binary_is_program(program));
}

TEST(a_file_that_shrinks_is_an_error)
{
	OP_AUTO(op_name_list_deinit) struct op_name_list list = { 0 };

	build_library("full.so", 0, "");
	AUTO_BINARY *binary = open_binary("full.so");
	uint64_t key = key_of("full.so", "shown");

	assert_int_equal(truncate("full.so", 100), 0);
	assert_int_equal(op_binary_name_keys(binary, OP_IMAGE_FILE, "", &key, 1, NULL, &list),
			 -ENODATA);
}

static void check_damaged(const uint8_t *data, size_t len, const uint64_t *keys, size_t count)
{
	AUTO_BINARY *binary = NULL;
	struct op_error err;
	int result = op_binary_open_memory(data, len, "damaged", &err, &binary);

	if (result < 0) {
		assert_int_equal(result, -ENOEXEC);
		return;
	}
	for (enum op_image_kind kind = OP_IMAGE_FILE; kind <= OP_IMAGE_MODULE; kind++) {
		OP_AUTO(op_name_list_deinit) struct op_name_list list = { 0 };

		assert_ok(op_binary_name_keys(binary, kind, "", keys, count, &err, &list));
		for (const struct op_name *n = list.names.items; list.names.len--; n++) {
			size_t first = op_lower_bound_u64(keys, count, n->start);

			assert_true(first < count && keys[first] - n->start < n->size);
		}
	}
}

TEST(damaged_files_give_only_names_that_cover_a_key)
{
	uint64_t keys[128], seed = 1;

	write_text("calls.c", "int a(void), b(void); int f(void) { return a() + b(); }");
	shell("cc -shared -fPIC -nostdlib -Wl,-z,noseparate-code,-z,norelro calls.c -o calls.so");
	OP_AUTO(op_buffer_deinit) struct op_buffer file = read_whole("calls.so");
	OP_AUTO_FREE uint8_t *copy = malloc(file.len);

	for (size_t i = 0; i < OP_COUNT_OF(keys); i++)
		keys[i] = 11 * i;
	for (size_t len = 0; len < file.len; len += 3)
		check_damaged(file.data, len, keys, OP_COUNT_OF(keys));
	for (int round = 0; round < 5000; round++) {
		memcpy(copy, file.data, file.len);
		for (int i = 0; i < 24; i++) {
			uint64_t at = next_random(&seed) % (file.len - 8);

			memset(copy + at, i % 2 ? (uint8_t)next_random(&seed) : 0xff,
			       i % 6 ? 1 : 8);
		}
		check_damaged(copy, file.len, keys, OP_COUNT_OF(keys));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_end_where_their_symbols_do),
		cmocka_unit_test(lld_layout),
		cmocka_unit_test(class_32),
		cmocka_unit_test(big_endian),
		cmocka_unit_test(thumb_bit_and_mapping_symbols),
		cmocka_unit_test(module_keys_are_offsets_in_text),
		cmocka_unit_test(kernel_keys_count_from_stext_or_else_text),
		cmocka_unit_test(stripped_files_name_only_their_exports),
		cmocka_unit_test(debug_links_are_followed_only_to_the_same_build),
		cmocka_unit_test(debug_files_are_found_by_build_id_under_the_root),
		cmocka_unit_test(mini_debug_info_adds_to_the_exports),
		cmocka_unit_test(former_content_identity_is_the_size_and_the_code),
		cmocka_unit_test(programs_are_told_from_libraries),
		cmocka_unit_test(a_file_that_shrinks_is_an_error),
		cmocka_unit_test(damaged_files_give_only_names_that_cover_a_key),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
