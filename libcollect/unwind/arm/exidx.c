// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/unwind/arm/exidx.h"

#include "libcollect/unwind/bit_fields.h"
#include "libimage/elf/arm_index.h"

enum { MAX_OPCODE_WORDS = 8, FINISH = 0xb0, DOUBLE_BYTES = 8, MAX_LONG_STEP = 1 << 26 };

/* Reads the next word of .ARM.extab. */
static bool read_word(const struct op_elf *elf, uint32_t *address, uint32_t *ret)
{
	uint64_t offset;

	if (!op_elf_address_offset(elf, *address, &offset) ||
	    !op_elf_holds(elf, offset, OP_ARM_WORD_BYTES))
		return false;
	*ret = (uint32_t)op_elf_number(elf, offset, OP_ARM_WORD_BYTES);
	*address += OP_ARM_WORD_BYTES;
	return true;
}

/* Opcodes are packed into words from the top byte down. */
static size_t unpack(uint32_t word, unsigned int count, uint8_t *to)
{
	for (unsigned int i = 0; i < count; i++)
		to[i] = (uint8_t)(word >> 8 * (count - 1 - i));
	return count;
}

/* Returns the number of bytes, or 0 if the entry is in no known form. */
static size_t read_opcodes(const struct op_elf *elf, struct op_arm_index_entry entry,
			   uint8_t bytes[MAX_OPCODE_WORDS * OP_ARM_WORD_BYTES])
{
	enum { SHORT_FORM = 0x80, LONG_FORM = 0x81, LONG_FORM_WITH_WIDE_SCOPES = 0x82 };
	uint32_t word = entry.value, next = entry.value, more_words;
	size_t len;

	if (entry.kind == OP_ARM_INDEX_IN_EXTAB && !read_word(elf, &next, &word))
		return 0;
	const uint32_t form = word >> 24;

	if (form == SHORT_FORM)
		return unpack(word, 3, bytes);
	if (entry.kind != OP_ARM_INDEX_IN_EXTAB || form > LONG_FORM_WITH_WIDE_SCOPES)
		return 0;
	if (form >= LONG_FORM) {
		more_words = op_bits(word, 16, 8);
		len = unpack(word, 2, bytes);
	} else {
		/* The word names a personality routine. GCC's and LLVM's all have opcodes next. */
		if (!read_word(elf, &next, &word))
			return 0;
		more_words = word >> 24;
		len = unpack(word, 3, bytes);
	}
	if (more_words >= MAX_OPCODE_WORDS)
		return 0;
	while (more_words--) {
		if (!read_word(elf, &next, &word))
			return 0;
		len += unpack(word, OP_ARM_WORD_BYTES, bytes + len);
	}
	return len;
}

static bool skip(int32_t bytes, struct op_arm_operation *ret)
{
	*ret = op_arm_add(OP_ARM_SP, OP_ARM_SP, bytes);
	return true;
}

/* An empty mask refuses to unwind. Only a signal frame holds the pc, and its code is known. */
static bool pop(uint32_t mask, struct op_arm_operation *ret)
{
	*ret = op_arm_pop(mask);
	return mask && !op_bits(mask, OP_ARM_PC, 1);
}

/* @field gives the number of floating-point registers, less one. */
static int32_t doubles(uint32_t field)
{
	return (int32_t)(field + 1) * DOUBLE_BYTES;
}

static bool decode_opcode(uint32_t opcode, struct op_cursor *rest, struct op_arm_operation *ret)
{
	const int32_t step = (int32_t)(op_bits(opcode, 0, 6) + 1) * OP_ARM_WORD_BYTES;
	const uint32_t low = op_bits(opcode, 0, 4), count = op_bits(opcode, 0, 3);

	if (opcode < 0x80)
		return skip(opcode < 0x40 ? step : -step, ret);
	if (opcode < 0x90)
		return pop(low << 12 | (uint32_t)op_cursor_u8(rest) << 4, ret);
	if (opcode < 0xa0) {
		*ret = op_arm_add(OP_ARM_SP, low, 0);
		return low != OP_ARM_SP && low != OP_ARM_PC;
	}
	if (opcode < 0xb0)
		return pop(((2U << count) - 1) << 4 | op_bits(opcode, 3, 1) << OP_ARM_LR, ret);
	if (opcode == 0xb1) {
		const uint32_t mask = op_cursor_u8(rest);

		return mask <= 0xf && pop(mask, ret);
	}
	if (opcode == 0xb2) {
		const uint64_t words = op_cursor_varint(rest);

		return words < MAX_LONG_STEP &&
		       skip(0x204 + (int32_t)words * OP_ARM_WORD_BYTES, ret);
	}
	/* The older way to save floating-point registers, fstmfdx, takes one word more. */
	if (opcode == 0xb3)
		return skip(doubles(op_cursor_u8(rest) & 0xf) + OP_ARM_WORD_BYTES, ret);
	if (opcode >> 3 == 0xb8 >> 3)
		return skip(doubles(count) + OP_ARM_WORD_BYTES, ret);
	if (opcode == 0xc8 || opcode == 0xc9)
		return skip(doubles(op_cursor_u8(rest) & 0xf), ret);
	return opcode >> 3 == 0xd0 >> 3 && skip(doubles(count), ret);
}

bool op_arm_find_epilogue(const struct op_elf *elf, uint32_t address, struct op_arm_epilogue *ret)
{
	uint8_t bytes[MAX_OPCODE_WORDS * OP_ARM_WORD_BYTES];
	struct op_arm_index_entry entry;

	if (!op_arm_index_find(elf, address, &entry) || entry.kind == OP_ARM_INDEX_NO_RULE)
		return false;
	const size_t len = read_opcodes(elf, entry, bytes);
	struct op_cursor opcodes = op_cursor_over(bytes, len);

	for (ret->count = 0; op_cursor_left(&opcodes); ret->count++) {
		const uint32_t opcode = op_cursor_u8(&opcodes);

		if (opcode == FINISH)
			break;
		if (ret->count == OP_COUNT_OF(ret->operations) ||
		    !decode_opcode(opcode, &opcodes, &ret->operations[ret->count]) ||
		    opcodes.failed)
			return false;
	}
	return len;
}
