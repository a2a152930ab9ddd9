// SPDX-License-Identifier: GPL-2.0-or-later
/* Which files are one image, and which may lend each other names. */
#include <fcntl.h>

#include "libimage/debug_file.h"
#include "libimage/elf/elf_file.h"
#include "libimage/elf/zip.h"
#include "libimage/identity.h"
#include "libutil/file.h"
#include "tests/unit/image/inputs.h"

#define SAME_ID "-Wl,--build-id=0x0123456789abcdef"

static enum op_fit fit_of(const char *file, const char *recorded)
{
	AUTO_BINARY *binary = open_binary(file);
	AUTO_BINARY *original = open_binary(recorded);

	return op_binary_fit(binary, op_binary_image(original));
}

static bool have_one_identity(const char *first, const char *second)
{
	AUTO_BINARY *a = open_binary(first);
	AUTO_BINARY *b = open_binary(second);

	return op_id_equal(&op_binary_image(a)->id, &op_binary_image(b)->id);
}

static bool takes_debug_file(const char *path, const char *debug_path)
{
	AUTO_BINARY *binary = open_binary(path);
	OP_AUTO_CLOSE int fd = op_open_regular(AT_FDCWD, debug_path, 0);

	op_binary_offer_debug_file(binary, fd);
	return op_binary_debug_path(binary, "/nowhere");
}

TEST(stripping_keeps_the_identity)
{
	static const char *const links[] = { "", "-Wl,-z,noseparate-code -Wl,-q", "-fuse-ld=gold",
					     "-fuse-ld=lld -Wl,-z,separate-code" };

	need_tool("ld.lld");
	write_text("main.c", "int main(void) { return 0; }\n");
	shell("cc -g -c main.c");
	for (size_t i = 0; i < 2 * OP_COUNT_OF(links); i++) {
		const bool has_build_id = i % 2;

		shell("cc main.o %s -Wl,--build-id=%s -o full && strip full -o stripped && "
		      "objcopy --only-keep-debug full full.debug",
		      links[i / 2], has_build_id ? "sha1" : "none");
		assert_true(have_one_identity("full", "stripped"));
		if (has_build_id) {
			assert_int_equal(fit_of("full.debug", "stripped"), OP_FIT_ADDRESSES);
			assert_true(takes_debug_file("stripped", "full.debug"));
		}
		/* As sstrip does, remove the section headers too. */
		shell("dd if=/dev/zero of=stripped bs=1 seek=%d count=4 conv=notrunc status=none",
		      sizeof(void *) == 8 ? 60 : 48);
		assert_true(have_one_identity("full", "stripped"));
	}
}

TEST(a_new_search_path_keeps_the_identity)
{
	build_library("built.so", 0, "-Wl,-z,noseparate-code,-rpath,/built");
	shell("sed s,/built,/other, built.so >installed.so && ! cmp -s built.so installed.so");
	assert_true(have_one_identity("built.so", "installed.so"));
}

TEST(one_changed_instruction_is_another_image)
{
	static const char *const flags[] = { SAME_ID, "-Wl,--build-id=none" };

	for (size_t i = 0; i < OP_COUNT_OF(flags); i++) {
		build_library("a.so", 0, flags[i]);
		build_library("b.so", 1, flags[i]);
		shell("strip a.so");
		assert_false(have_one_identity("a.so", "b.so"));
		assert_int_equal(fit_of("b.so", "a.so"), OP_FIT_NONE);
		assert_false(takes_debug_file("a.so", "b.so"));
	}
}

static void build_pair(const char *path, int first_size, int second_size)
{
	shell("printf '.type %%s, STT_FUNC; %%s: .cfi_startproc; .skip %%d; .cfi_endproc; "
	      ".size %%s, .-%%s\\n' f f %d f f g g %d g g >pair.s && "
	      "cc -shared -nostdlib " SAME_ID " pair.s -o pair && "
	      "objcopy --only-keep-debug pair %s.debug && strip pair -o %s",
	      first_size, second_size, path, path);
}

TEST(a_debug_file_of_another_layout_is_refused)
{
	build_pair("ran", 16, 48);
	build_pair("longer", 16, 64);
	build_pair("reordered", 48, 16);
	assert_true(takes_debug_file("ran", "ran.debug"));
	assert_false(takes_debug_file("ran", "longer.debug"));
	assert_false(takes_debug_file("ran", "reordered.debug"));
	assert_int_equal(fit_of("longer.debug", "ran"), OP_FIT_NONE);
}

TEST(an_image_of_version_1_fits_its_own_file_only)
{
	static const char *const flags[] = { SAME_ID, "-Wl,--build-id=none" };

	for (size_t i = 0; i < OP_COUNT_OF(flags); i++) {
		build_library("a.so", 0, flags[i]);
		shell("cc -O2 -DVARIANT=1 -shared -fPIC -nostdlib %s library.c -o b.so", flags[i]);
		AUTO_BINARY *a = open_binary("a.so");
		AUTO_BINARY *b = open_binary("b.so");
		struct op_image old = *op_binary_image(a);

		old.former = (struct op_id){ 0 };
		assert_int_equal(op_elf_unmarked_identity(op_binary_elf(a), NULL, &old.id), 0);
		assert_int_equal(op_binary_fit(a, &old), OP_FIT_WHOLE);
		assert_int_equal(op_binary_fit(b, &old), OP_FIT_NONE);
		assert_true(op_images_are_same(&old, op_binary_image(a)));
		assert_false(op_images_are_same(&old, op_binary_image(b)));
	}
}

TEST(the_longest_build_id_survives_its_mark)
{
	const char *hex = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";
	char flag[100];
	struct op_id parsed;

	snprintf(flag, sizeof(flag), "-Wl,--build-id=0x%s", hex);
	build_library("a.so", 0, flag);
	AUTO_BINARY *binary = open_binary("a.so");
	const struct op_id *id = &op_binary_image(binary)->id, build = op_id_of_build(id);

	assert_string_equal(op_id_text(&build).text, hex);
	assert_true(op_id_parse(op_id_text(id).text, &parsed));
	assert_true(op_id_equal(&parsed, id));
}

static unsigned long long bytes_read_so_far(void)
{
	FILE *file = fopen("/proc/self/io", "re");
	char line[64] = "";

	if (!file)
		skip_because("the kernel does not count reads");
	assert_non_null(fgets(line, sizeof(line), file));
	fclose(file);
	return strtoull(line + strlen("rchar:"), NULL, 10);
}

TEST(a_huge_file_with_a_build_id_is_not_read_whole)
{
	write_text("huge.s", ".text; .skip 24000000\n");
	shell("cc -shared -nostdlib -Wl,--build-id=0x01 huge.s -o with");
	const unsigned long long start = bytes_read_so_far();
	AUTO_BINARY *with = open_binary("with");

	assert_in_range(bytes_read_so_far() - start, 1, 150 << 10);
}

TEST(without_a_build_id_every_page_of_code_and_constants_counts)
{
	static const char *const sections[] = { ".text", ".section .rodata" };

	for (size_t i = 0; i < OP_COUNT_OF(sections); i++) {
		/* Evenly spread pieces of so large a segment would leave out its second page. */
		shell("for n in 1 2; do echo \".text; nop; %s; .skip 6000; .byte $n; .skip 12000000\" "
		      ">big.s && cc -shared -nostdlib -Wl,--build-id=none big.s -o big$n || exit; done",
		      sections[i]);
		assert_false(have_one_identity("big1", "big2"));
	}
}

static void check_zip(const char *path)
{
	OP_AUTO_CLOSE int fd = op_open_regular(AT_FDCWD, path, 0);
	struct op_zip_member named, found;
	char text[7] = "";

	assert_true(op_zip_member_named(fd, "lib/second", &named));
	assert_int_equal(named.size, 6);
	assert_int_equal(op_read_at(fd, text, 6, named.offset), 0);
	assert_string_equal(text, "SECOND");
	assert_true(op_zip_member_at(fd, named.offset + 5, &found));
	assert_string_equal(found.name, "lib/second");
	assert_false(op_zip_member_at(fd, named.offset - 1, &found));
	assert_false(op_zip_member_at(fd, named.offset + 6, &found));
	assert_false(op_zip_member_named(fd, "packed", &found));
}

TEST(stored_members_are_found_in_every_form_of_zip)
{
	need_tool("python3");
	write_text("make.py", "import zipfile\n"
			      "for name in 'plain.zip', 'wide.zip':\n"
			      "    with zipfile.ZipFile(name, 'w') as z:\n"
			      "        z.writestr('first', 'FIRST')\n"
			      "        z.writestr('lib/second', 'SECOND')\n"
			      "        z.writestr('packed', 'x' * 99, zipfile.ZIP_DEFLATED)\n"
			      "        z.comment = b'PK\\5\\6 is not the end, though it looks so'\n"
			      "    zipfile.ZIP64_LIMIT = 1\n");
	shell("python3 make.py && { echo '#!/bin/sh'; cat plain.zip; } >script.zip");
	check_zip("plain.zip");
	check_zip("wide.zip");
	check_zip("script.zip");

	/* Whichever byte is damaged, a member that is found lies inside the file. */
	OP_AUTO_CLOSE int fd = open("wide.zip", O_RDWR | O_CLOEXEC);
	const off_t size = lseek(fd, 0, SEEK_END);
	struct op_zip_member found;

	for (off_t at = 0; at < size; at++) {
		uint8_t kept;

		assert_int_equal(pread(fd, &kept, 1, at), 1);
		assert_int_equal(pwrite(fd, "\377", 1, at), 1);
		if (op_zip_member_named(fd, "lib/second", &found))
			assert_in_range(found.offset + found.size, found.offset, size);
		assert_int_equal(pwrite(fd, &kept, 1, at), 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stripping_keeps_the_identity),
		cmocka_unit_test(a_new_search_path_keeps_the_identity),
		cmocka_unit_test(one_changed_instruction_is_another_image),
		cmocka_unit_test(a_debug_file_of_another_layout_is_refused),
		cmocka_unit_test(an_image_of_version_1_fits_its_own_file_only),
		cmocka_unit_test(the_longest_build_id_survives_its_mark),
		cmocka_unit_test(a_huge_file_with_a_build_id_is_not_read_whole),
		cmocka_unit_test(without_a_build_id_every_page_of_code_and_constants_counts),
		cmocka_unit_test(stored_members_are_found_in_every_form_of_zip),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
