// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is a sample file's path, its session's abi file and its content, with NULs between. */
#include "libread/oprofile/file.h"
#include "libread/oprofile/name.h"
#include "libutil/cursor.h"
#include "tests/fuzz/fuzz.h"

static void read_samples(const struct op_cursor *bytes, const struct op_legacy_layout *abi)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer local = { 0 };
	struct op_legacy_file file;
	struct op_error err = { 0 };

	if (!accepted(op_legacy_file_parse(bytes->data + bytes->pos, op_cursor_left(bytes), "fuzz",
					   abi, &err, &file),
		      &err))
		return;
	for (uint32_t i = 0; i < file.node_count; i++)
		op_legacy_file_node(&file, i);
	if (!op_legacy_file_is_local(&file))
		op_legacy_file_localize(&file, &local);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	OP_AUTO(op_arena_deinit) struct op_arena arena = { 0 };
	struct op_cursor rest = op_cursor_over(data, len);
	const char *path = op_cursor_string(&rest);
	const char *abi = op_cursor_string(&rest);
	struct op_legacy_layout layout;
	struct op_legacy_name name;
	struct op_error err = { 0 };

	if (rest.failed)
		return 0;
	op_legacy_name_parse(path, &arena, &name);
	op_legacy_jit_name_parse(path, &arena, &name);
	if (accepted(op_legacy_abi_parse(abi, strlen(abi), "abi", &err, &layout), &err))
		read_samples(&rest, &layout);
	read_samples(&rest, NULL);
	return 0;
}
