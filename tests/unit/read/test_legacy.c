// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>

#include "libformat/check.h"
#include "libread/oprofile/file.h"
#include "libread/oprofile/legacy.h"
#include "libread/oprofile/name.h"
#include "libutil/cleanup.h"
#include "libutil/cursor.h"
#include "libutil/file.h"
#include "tests/unit/scratch.h"

#define LEAF "EV.100.0.all.all.all"

/* Version 0x11 from little-endian ARM, whose header has the size of x86_64's. */
enum { HEADER = 88, SLOTS = 128, FILE_SIZE = HEADER + 32 + 20 * SLOTS };

struct bytes {
	uint8_t data[FILE_SIZE];
};

static struct bytes one_node(uint64_t key, uint32_t count, bool callee_is_kernel)
{
	struct bytes file = { "DAE\n\x11" };

	op_store_le(file.data + 40, 1234567890, 4);
	file.data[44] = callee_is_kernel;
	op_store_le(file.data + HEADER, SLOTS, 4);
	op_store_le(file.data + HEADER + 4, 2, 4);
	op_store_le(file.data + HEADER + 48, key, 8);
	op_store_le(file.data + HEADER + 56, count, 4);
	return file;
}

/* From a block of exactly @len bytes, so that a sanitizer sees any read past it. */
static int parse_and_localize(const void *data, size_t len)
{
	OP_AUTO_FREE uint8_t *copy = malloc(len ?: 1);
	OP_AUTO(op_buffer_deinit) struct op_buffer out = { 0 };
	struct op_legacy_file file, local;
	struct op_error err;

	assert_non_null(copy);
	memcpy(copy, data, len);
	OP_TRY(op_legacy_file_parse(copy, len, "file", NULL, NULL, &file));
	op_legacy_file_localize(&file, &out);
	assert_ok(op_legacy_file_parse(out.data, out.len, "local", NULL, &err, &local));
	assert_int_equal(local.node_count, file.node_count);
	assert_int_equal(local.callee_is_kernel, file.callee_is_kernel);
	for (uint32_t i = 0; i < file.node_count; i++) {
		assert_int_equal(op_legacy_file_node(&local, i).key,
				 op_legacy_file_node(&file, i).key);
		assert_int_equal(op_legacy_file_node(&local, i).count,
				 op_legacy_file_node(&file, i).count);
	}
	return 0;
}

TEST(test_every_truncation_is_refused)
{
	struct bytes file = one_node(UINT64_C(0x0102030405060708), 9, true);

	assert_int_equal(parse_and_localize(file.data, FILE_SIZE), 0);
	for (size_t len = 0; len < FILE_SIZE; len++)
		assert_int_equal(parse_and_localize(file.data, len), -EBADMSG);
}

TEST(test_any_changed_byte_is_refused_or_read_in_bounds)
{
	for (size_t at = 0; at < FILE_SIZE; at++) {
		struct bytes file = one_node(5, 9, false);

		file.data[at] ^= 0xff;
		int result = parse_and_localize(file.data, FILE_SIZE);

		if (at < 8 || (at >= HEADER && at < HEADER + 8) || at >= FILE_SIZE - 4 * SLOTS)
			assert_true(result < 0);
	}
}

TEST(test_names_hold_dots_spaces_and_regions)
{
	static const char path[] = "{root}/a b/c.1/{dep}/{anon:[vdso]}/7.0x1000.0x1fff/{cg}/{kern}/"
				   "ext3/EV.500.65.7.8.all";
	OP_AUTO(op_arena_deinit) struct op_arena arena = { 0 };
	struct op_legacy_name name;

	assert_int_equal(op_legacy_name_parse(path, &arena, &name), 0);
	assert_string_equal(name.app.name, "/a b/c.1");
	assert_string_equal(name.image.name, "[vdso] (tgid:7 range:0x1000-0x1fff)");
	assert_string_equal(name.callee.name, "/ext3");
	assert_string_equal(name.event, "EV");
	assert_true(name.count == 500 && name.unit_mask == 65 && name.tgid == 7 && name.tid == 8 &&
		    name.cpu == OP_LEGACY_ALL);
	for (size_t len = 0; len < strlen(path); len++)
		assert_int_equal(
			op_legacy_name_parse(op_arena_copy(&arena, path, len), &arena, &name),
			-EINVAL);
}

static void write_file(const char *directory, struct bytes file)
{
	struct op_error err;

	assert_ok(op_make_directories(directory, 0777, &err));
	OP_AUTO_CLOSE int dir = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	assert_ok(op_replace_file(dir, LEAF, file.data, FILE_SIZE, 0666, &err));
}

struct description {
	struct op_sink sink;
	struct op_buffer text;
};

static int describe_image(struct op_sink *sink, const struct op_image *image, struct op_error *err)
{
	op_buffer_printf(&OP_CONTAINER_OF(sink, struct description, sink)->text, "%s kind %d; ",
			 image->name, image->kind);
	return op_check_image(image, err);
}

static int describe_arcs(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	assert_int_equal(block->kind, OP_BLOCK_ARC_SAMPLES);
	assert_int_equal(block->series_count, 1);
	for (size_t i = 0; i < block->series->len; i++) {
		const struct op_entry *entry = &block->series->entries[i];
		const struct op_node *to = &block->nodes[entry->key],
				     *from = &block->nodes[to->parent];

		op_buffer_printf(&OP_CONTAINER_OF(sink, struct description, sink)->text,
				 "%s+%d > %s+%d x%d; ", block->images[from->image].path,
				 (int)from->key, block->images[to->image].path, (int)to->key,
				 (int)entry->count);
	}
	return op_check_block(block, err);
}

TEST(test_call_graph_files_become_one_applications_arcs)
{
	struct description seen = { .sink = { .image = describe_image, .block = describe_arcs } };
	struct op_input *input;
	struct op_error err;

	write_file("s/{root}/app/{dep}/{root}/app/{cg}/{root}/app",
		   one_node(UINT64_C(16) << 32 | 16, 2, false));
	write_file("s/{root}/app/{dep}/{root}/app/{cg}/{root}/vmlinux",
		   one_node(UINT64_C(40) << 32 | 7, 3, true));
	assert_ok(op_legacy_open("s", NULL, &err, &input));
	assert_ok(input->read_data(input, &seen.sink, &err));
	assert_string_equal(
		op_buffer_text(&seen.text),
		"/app kind 1; /vmlinux kind 2; /app+16 > /app+16 x2; /app+39 > /vmlinux+7 x3; ");
	op_buffer_deinit(&seen.text);
	op_input_close(input);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_every_truncation_is_refused),
		cmocka_unit_test(test_any_changed_byte_is_refused_or_read_in_bounds),
		cmocka_unit_test(test_names_hold_dots_spaces_and_regions),
		cmocka_unit_test(test_call_graph_files_become_one_applications_arcs),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
