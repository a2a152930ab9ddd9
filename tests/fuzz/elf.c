// SPDX-License-Identifier: GPL-2.0-or-later
/* Root's daemon reads the files that any user maps. */
#include "libimage/identity.h"
#include "libimage/symbols/jit_object.h"
#include "libimage/symbols/lookup.h"
#include "libimage/symbols/names.h"
#include "tests/fuzz/fuzz.h"

#define NO_ROOT "/nonexistent"

enum { KEY_COUNT = 256 };

static void name_keys(struct op_binary *binary, enum op_image_kind kind, size_t len)
{
	OP_AUTO(op_name_list_deinit) struct op_name_list list = { 0 };
	struct op_error err = { 0 };
	uint64_t keys[KEY_COUNT];
	uint64_t address;

	for (size_t i = 0; i < KEY_COUNT; i++)
		keys[i] = i * (len / KEY_COUNT + 1);
	if (!accepted(op_binary_name_keys(binary, kind, NO_ROOT, keys, KEY_COUNT, &err, &list),
		      &err))
		return;
	for (size_t i = 0; i < list.names.len; i++) {
		REQUIRE(!i || list.names.items[i - 1].start <= list.names.items[i].start);
		op_binary_key_address(binary, kind, NO_ROOT, list.names.items[i].start, &address);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	OP_AUTO(op_binary_close_at) struct op_binary *binary = NULL;
	OP_AUTO(op_name_list_deinit) struct op_name_list placed = { 0 };
	OP_AUTO(op_code_map_deinit) struct op_code_map code = { 0 };
	struct op_error err = { 0 };
	struct op_symbol symbol;
	struct op_id id;

	op_notes_build_id(data, len, &id);
	if (!accepted(op_binary_open_memory(data, len, "/fuzz", &err, &binary), &err))
		return 0;
	op_binary_is_program(binary);
	name_keys(binary, OP_IMAGE_FILE, len);
	name_keys(binary, OP_IMAGE_KERNEL, len);
	name_keys(binary, OP_IMAGE_MODULE, len);
	name_keys(binary, OP_IMAGE_VDSO, len);
	accepted(op_binary_find_symbol(binary, NO_ROOT, "work", &err, &symbol), &err);
	accepted(op_binary_jit_functions(binary, &err, &placed), &err);
	accepted(op_code_map_init(&code, binary, &err), &err);
	return 0;
}
