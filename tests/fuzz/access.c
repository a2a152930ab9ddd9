// SPDX-License-Identifier: GPL-2.0-or-later
/* For time by data, operf decodes the code and the tables of the files that any user maps. */
#include "libcollect/access/guards.h"
#include "tests/fuzz/fuzz.h"

enum { MOST_ADDRESSES = 256 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	OP_AUTO(op_binary_close_at) struct op_binary *binary = NULL;
	const struct op_registers registers = { 0 };
	struct op_error err = { 0 };

	if (!accepted(op_binary_open_memory(data, len, "/fuzz", &err, &binary), &err))
		return 0;
	const struct op_elf *elf = op_binary_elf(binary);
	OP_AUTO(op_guarded_code_destroy_at) struct op_guarded_code *code =
		op_guarded_code_create(elf);

	for (uint64_t at = 0; code && at < MOST_ADDRESSES; at++) {
		const struct op_access_rule rule =
			op_access_rule_before(code, elf, elf->header.e_entry + at);

		REQUIRE(rule.access >= OP_ACCESS_READ && rule.access <= OP_ACCESS_UNKNOWN_CODE);
		if (op_access_has_address(rule.access))
			op_access_address(&rule, &registers);
	}
	return 0;
}
