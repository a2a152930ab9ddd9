// SPDX-License-Identifier: GPL-2.0-or-later
/* Root's daemon reads Go's function table in the files that any user maps. */
#include "libdebuginfo/go_lines.h"
#include "libimage/go/naming.h"
#include "tests/fuzz/fuzz.h"

enum { ADDRESS_COUNT = 32 };

static void look_up(struct op_go_table *table, uint64_t address)
{
	OP_AUTO(op_array_deinit_at) op_inlined_call_list calls = { 0 };
	OP_AUTO(op_dict_deinit) struct op_dict strings = { 0 };
	struct op_source_line line = { 0 };
	struct op_go_function function;
	struct op_error err = { 0 };
	uint32_t frame_size;

	if (op_go_function_at(table, address, &function))
		op_go_frame_size(table, &function, address, &frame_size);
	accepted(op_go_lines_find(table, address, &strings, &err, &line), &err);
	accepted(op_go_lines_inlined(table, address, &strings, &err, &calls), &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	OP_AUTO(op_binary_close_at) struct op_binary *binary = NULL;
	OP_AUTO(op_arena_deinit) struct op_arena arena = { 0 };
	struct op_name names[ADDRESS_COUNT] = { 0 };
	uint64_t addresses[ADDRESS_COUNT];
	struct op_error err = { 0 };
	struct op_go_table table;

	if (!accepted(op_binary_open_memory(data, len, "/fuzz", &err, &binary), &err) ||
	    !op_go_table_init(&table, op_binary_elf(binary)))
		return 0;
	for (size_t i = 0; i < ADDRESS_COUNT; i++) {
		addresses[i] = op_add_saturating(table.module.text, 4 * i);
		look_up(&table, addresses[i]);
	}
	accepted(op_match_go_functions(op_binary_elf(binary), addresses, ADDRESS_COUNT, &arena,
				       &err, names),
		 &err);
	for (size_t i = 0; i < ADDRESS_COUNT; i++)
		REQUIRE(!names[i].name ||
			(*names[i].name && addresses[i] - names[i].start < names[i].size));
	return 0;
}
