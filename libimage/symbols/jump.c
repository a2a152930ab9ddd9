// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/symbols/jump.h"

#include "libutil/cursor.h"

static uint64_t x86_jump(struct op_cursor code, uint64_t address)
{
	if (memcmp(code.data, "\xf3\x0f\x1e", 3) == 0) /* endbr64 or endbr32 */
		op_cursor_u32(&code);
	uint8_t opcode = op_cursor_u8(&code);
	int32_t distance =
		opcode == 0xe9 ? (int32_t)op_cursor_u32(&code) : (int8_t)op_cursor_u8(&code);

	return opcode == 0xe9 || opcode == 0xeb ? address + code.pos + (uint64_t)distance : 0;
}

static uint64_t arm64_jump(struct op_cursor code, uint64_t address)
{
	uint64_t word = op_cursor_u32(&code);

	while ((word & 0xfffff01f) == 0xd503201f) /* a hint: bti, or pointer authentication */
		word = op_cursor_u32(&code);
	if (word >> 26 != 5) /* b */
		return 0;
	return address + code.pos - 4 + (((word & 0x3ffffff) ^ 0x2000000) - 0x2000000) * 4;
}

uint64_t op_jump_target(const struct op_elf *elf, uint64_t address)
{
	const uint16_t machine = elf->header.e_machine;
	uint8_t code[16];
	uint64_t offset;

	if (!op_elf_address_offset(elf, address, &offset) ||
	    op_elf_read(elf, offset, sizeof(code), NULL, code) < 0)
		return 0;
	if (machine == EM_X86_64 || machine == EM_386)
		return x86_jump(op_cursor_over(code, sizeof(code)), address);
	return machine == EM_AARCH64 ? arm64_jump(op_cursor_over(code, sizeof(code)), address) : 0;
}
