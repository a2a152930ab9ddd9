// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/firmware/call_site.h"

#include "libutil/cursor.h"

/* Read the @len bytes of code that end at @end. On failure the cursor is empty, and reads zeros. */
static struct op_cursor code_before(const struct op_elf *elf, uint64_t end, size_t len,
				    uint8_t *room)
{
	uint64_t offset;
	const bool found = op_elf_address_offset(elf, end - len, &offset) &&
			   op_elf_read(elf, offset, len, NULL, room) == 0;
	struct op_cursor code = op_cursor_over(room, found ? len : 0);

	/* Only Arm's old BE-32 images hold big-endian instructions. */
	code.big_endian = elf->header.e_machine == EM_ARM && elf->big_endian &&
			  !(elf->header.e_flags & EF_ARM_BE8);
	return code;
}

static uint32_t bits(uint32_t word, unsigned lowest, unsigned count)
{
	return word >> lowest & ((UINT32_C(1) << count) - 1);
}

static uint64_t sign_extend(uint64_t value, unsigned width)
{
	const uint64_t sign = UINT64_C(1) << (width - 1);

	return (value ^ sign) - sign;
}

/* Thumb's bl, and its blx to ARM code. */
static bool thumb_call(const struct op_elf *elf, uint64_t end, uint64_t *target)
{
	uint8_t room[4];
	struct op_cursor code = code_before(elf, end, sizeof(room), room);
	const uint32_t first = op_cursor_u16(&code);
	const uint32_t second = op_cursor_u16(&code);
	const uint32_t sign = bits(first, 10, 1);
	const uint32_t distance = sign << 24 | (bits(second, 13, 1) == sign) << 23 |
				  (bits(second, 11, 1) == sign) << 22 | bits(first, 0, 10) << 12 |
				  bits(second, 0, 11) << 1;

	*target = (bits(second, 12, 1) ? end : end & ~UINT64_C(3)) + sign_extend(distance, 25);
	return bits(first, 11, 5) == 0x1e && bits(second, 14, 2) == 3;
}

/* ARM's bl under any condition, and its blx to Thumb code. */
static bool arm_call(const struct op_elf *elf, uint64_t end, uint64_t *target)
{
	uint8_t room[4];
	struct op_cursor code = code_before(elf, end, sizeof(room), room);
	const uint32_t word = op_cursor_u32(&code);
	const bool to_thumb = bits(word, 25, 7) == 0x7d;

	*target = end + 4 + sign_extend(bits(word, 0, 24) << 2, 26) +
		  (to_thumb ? bits(word, 24, 1) << 1 : 0);
	return to_thumb || bits(word, 24, 4) == 0xb;
}

static bool arm64_call(const struct op_elf *elf, uint64_t end, uint64_t *target)
{
	uint8_t room[4];
	struct op_cursor code = code_before(elf, end, sizeof(room), room);
	const uint32_t word = op_cursor_u32(&code);

	*target = end - 4 + sign_extend(bits(word, 0, 26) << 2, 28);
	return bits(word, 26, 6) == 0x25;
}

/* RISC-V's jal ra; its auipc ra with jalr ra; and on 32-bit cores its compressed c.jal. */
static bool riscv_call(const struct op_elf *elf, uint64_t end, uint64_t *target)
{
	enum { JAL_RA = 0x0ef, AUIPC_RA = 0x097, JALR_RA_RA = 0x080e7 };
	uint8_t room[4];
	struct op_cursor code = code_before(elf, end, sizeof(room), room);
	const uint32_t last = op_cursor_u32(&code), half = last >> 16;

	if (bits(last, 0, 12) == JAL_RA) {
		*target = end - 4 +
			  sign_extend(bits(last, 31, 1) << 20 | bits(last, 12, 8) << 12 |
					      bits(last, 20, 1) << 11 | bits(last, 21, 10) << 1,
				      21);
		return true;
	}
	if (bits(last, 0, 20) == JALR_RA_RA) {
		code = code_before(elf, end - 4, sizeof(room), room);
		const uint32_t upper = op_cursor_u32(&code);

		*target = end - 8 + sign_extend(upper & ~UINT32_C(0xfff), 32) +
			  sign_extend(bits(last, 20, 12), 12);
		return bits(upper, 0, 12) == AUIPC_RA;
	}
	*target = end - 2 +
		  sign_extend(bits(half, 12, 1) << 11 | bits(half, 8, 1) << 10 |
				      bits(half, 9, 2) << 8 | bits(half, 6, 1) << 7 |
				      bits(half, 7, 1) << 6 | bits(half, 2, 1) << 5 |
				      bits(half, 11, 1) << 4 | bits(half, 3, 3) << 1,
			      12);
	return !elf->is_64 && (half & 0xe003) == 0x2001;
}

bool op_can_decode_calls(const struct op_elf *elf)
{
	const uint16_t machine = elf->header.e_machine;

	return machine == EM_ARM || machine == EM_AARCH64 || machine == EM_RISCV;
}

bool op_call_site_before(const struct op_elf *elf, uint64_t link, struct op_call_site *ret)
{
	const uint64_t end = link & ~UINT64_C(1);

	/* Every instruction has at least two bytes, and an odd address would mean Thumb. */
	ret->address = end - 2;
	switch (elf->header.e_machine) {
	case EM_ARM:
		return (link & 1 ? thumb_call : arm_call)(elf, end, &ret->target);
	case EM_AARCH64:
		return arm64_call(elf, link, &ret->target);
	case EM_RISCV:
		return riscv_call(elf, link, &ret->target);
	default:
		return false;
	}
}
