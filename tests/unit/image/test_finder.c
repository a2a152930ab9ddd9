// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/finder/finder.h"
#include "tests/unit/image/inputs.h"

struct lookup {
	struct op_binary *original;
	struct op_image image;
	struct op_wanted_image wanted;
	struct op_finder *finder;
	struct op_found_image found;
};

#define LOOKUP OP_AUTO(lookup_deinit) struct lookup

static void lookup_deinit(struct lookup *l)
{
	op_found_image_deinit(&l->found);
	op_finder_destroy(l->finder);
	op_binary_close(l->original);
}

/* The image is a.so, recorded as /lib/x.so. b.so is another build. */
static struct lookup prepare(void)
{
	build_library("a.so", 0, "-Wl,--build-id=0xaa00112233445566");
	build_library("b.so", 1, "");
	shell("rm -rf root extra && mkdir -p root/lib extra/deep/er");
	struct lookup l = { .original = open_binary("a.so") };

	l.image = *op_binary_image(l.original);
	l.image.name = "/lib/x.so";
	return l;
}

static enum op_find_status find(struct lookup *l)
{
	static const char *const image_paths[] = { "extra" };
	const struct op_finder_options options = { .root = "root/",
						   .image_paths = image_paths,
						   .image_path_count = 1 };
	struct op_error err;

	op_found_image_deinit(&l->found);
	op_finder_destroy(OP_TAKE(l->finder));
	l->wanted.image = &l->image;
	assert_ok(op_finder_create(&options, &err, &l->finder));
	assert_ok(op_finder_find(l->finder, &l->wanted, &err, &l->found));
	assert_int_equal(l->found.binary != NULL, l->found.status == OP_FIND_FOUND);
	return l->found.status;
}

/* A path that is found is absolute, even under a relative root. */
static void assert_found_at(const struct lookup *l, const char *relative)
{
	OP_AUTO_FREE char *absolute = realpath(relative, NULL);

	assert_non_null(absolute);
	assert_string_equal(l->found.path, absolute);
}

TEST(another_build_is_reported_and_passed_over)
{
	LOOKUP l = prepare();
	AUTO_BINARY *other = open_binary("b.so");

	assert_int_equal(find(&l), OP_FIND_MISSING);
	shell("cp b.so root/lib/x.so && cp b.so extra/deep/x.so");
	assert_int_equal(find(&l), OP_FIND_MISMATCH);
	assert_found_at(&l, "root/lib/x.so");
	assert_true(op_id_equal(&l.found.id, &op_binary_image(other)->id));
	shell("cp a.so extra/x.so");
	assert_int_equal(find(&l), OP_FIND_FOUND);
	assert_found_at(&l, "extra/x.so");
}

TEST(links_stay_inside_the_root)
{
	LOOKUP l = prepare();

	shell("ln -s \"$PWD/a.so\" root/lib/x.so");
	assert_int_equal(find(&l), OP_FIND_MISSING);
	shell("ln -sf ../../a.so root/lib/x.so");
	assert_int_equal(find(&l), OP_FIND_MISSING);
	shell("cp a.so root/a.so");
	assert_int_equal(find(&l), OP_FIND_FOUND);
	shell("mv root/lib root/real && ln -s /real root/lib");
	assert_int_equal(find(&l), OP_FIND_FOUND);
	shell("rm root/real/x.so && ln -s x.so root/real/x.so");
	assert_int_equal(find(&l), OP_FIND_MISSING);
	shell("rm root/real/x.so && mkfifo root/real/x.so");
	assert_int_equal(find(&l), OP_FIND_MISSING);
}

TEST(a_debug_file_serves_when_the_binary_is_gone)
{
	LOOKUP l = prepare();

	find(&l);
	assert_false(op_finder_may_have_debug_file(l.finder, &l.image));
	shell("mkdir -p extra/.build-id/aa && "
	      "objcopy --only-keep-debug a.so extra/.build-id/aa/00112233445566.debug");
	assert_int_equal(find(&l), OP_FIND_FOUND);
	assert_true(l.found.debug_only);
	assert_true(op_finder_may_have_debug_file(l.finder, &l.image));
	assert_string_equal(
		name_of(l.found.binary, OP_IMAGE_FILE, l.found.root, key_of("a.so", "inner")),
		"inner");
	shell("strip a.so -o root/lib/x.so");
	assert_int_equal(find(&l), OP_FIND_FOUND);
	assert_false(l.found.debug_only);
	assert_string_equal(
		name_of(l.found.binary, OP_IMAGE_FILE, l.found.root, key_of("a.so", "inner")),
		"inner");
}

TEST(modules_and_kernels_are_found_by_their_names)
{
	LOOKUP l = prepare();

	shell("cp a.so root/kernel");
	l.image.kind = OP_IMAGE_KERNEL;
	l.image.name = "vmlinux";
	assert_int_equal(find(&l), OP_FIND_MISSING);
	l.wanted.vmlinux = "/kernel";
	assert_int_equal(find(&l), OP_FIND_FOUND);
	l.wanted.vmlinux = NULL;
	shell("cp a.so extra/deep/er/a-b.ko");
	/* In an image path, a kernel may have any name. */
	assert_int_equal(find(&l), OP_FIND_FOUND);
	l.image.kind = OP_IMAGE_MODULE;
	l.image.name = "a_b";
	assert_int_equal(find(&l), OP_FIND_FOUND);
}

TEST(only_foreign_data_is_found_without_an_identity)
{
	LOOKUP l = prepare();

	l.image.id.kind = OP_ID_SYNTHETIC;
	l.image.mtime = 1000;
	shell("cp a.so root/lib/x.so && touch -d @1000 root/lib/x.so && cp b.so extra/x.so");
	assert_int_equal(find(&l), OP_FIND_MISSING);
	l.wanted.foreign = true;
	assert_int_equal(find(&l), OP_FIND_FOUND);
	assert_false(l.found.time_differs);
	shell("mv root/lib/x.so extra/deep/");
	assert_int_equal(find(&l), OP_FIND_MISSING);
	assert_true(l.found.ambiguous);
	shell("rm extra/deep/x.so");
	assert_int_equal(find(&l), OP_FIND_FOUND);
	assert_true(l.found.time_differs);
}

TEST(a_missing_root_is_named)
{
	struct op_finder *finder;
	struct op_error err;

	assert_int_equal(
		op_finder_create(&(struct op_finder_options){ .root = "nowhere" }, &err, &finder),
		-ENOENT);
	assert_non_null(strstr(err.message, "nowhere"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(another_build_is_reported_and_passed_over),
		cmocka_unit_test(links_stay_inside_the_root),
		cmocka_unit_test(a_debug_file_serves_when_the_binary_is_gone),
		cmocka_unit_test(modules_and_kernels_are_found_by_their_names),
		cmocka_unit_test(only_foreign_data_is_found_without_an_identity),
		cmocka_unit_test(a_missing_root_is_named),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
