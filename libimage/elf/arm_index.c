// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/elf/arm_index.h"

enum { WORD_BYTES = 4, ENTRY_BYTES = 2 * WORD_BYTES, CANNOT_UNWIND = 1 };

static uint32_t word_at(const struct op_elf *elf, const GElf_Phdr *index, size_t place)
{
	return (uint32_t)op_elf_number(elf, index->p_offset + place, WORD_BYTES);
}

/* An address is kept as its signed distance, in 31 bits, from the word that holds it. */
static uint32_t address_in(uint32_t word, const GElf_Phdr *index, size_t place)
{
	const uint32_t sign = UINT32_C(1) << 30;

	return (uint32_t)(index->p_vaddr + place) + (((word & INT32_MAX) ^ sign) - sign);
}

/* The lowest bit of a function's address may be set, to say that it is Thumb code. */
static uint32_t start_of(const struct op_elf *elf, const GElf_Phdr *index, size_t number)
{
	const size_t place = number * ENTRY_BYTES;

	return address_in(word_at(elf, index, place), index, place) & ~UINT32_C(1);
}

bool op_arm_index_find(const struct op_elf *elf, uint32_t address, struct op_arm_index_entry *ret)
{
	const GElf_Phdr *index = op_elf_segment_of_type(elf, PT_ARM_EXIDX);

	if (elf->header.e_machine != EM_ARM || !index || index->p_filesz > INT32_MAX ||
	    !op_elf_holds(elf, index->p_offset, index->p_filesz))
		return false;
	const size_t count = (size_t)index->p_filesz / ENTRY_BYTES;
	const size_t next = OP_SEARCH(i, count, start_of(elf, index, i) <= address);

	if (!next)
		return false;
	const size_t place = next * ENTRY_BYTES - WORD_BYTES;
	const uint32_t word = word_at(elf, index, place);

	*ret = (struct op_arm_index_entry){
		.start = start_of(elf, index, next - 1),
		.end = next < count ? start_of(elf, index, next) : UINT32_MAX,
	};
	if (word > INT32_MAX) {
		ret->kind = OP_ARM_INDEX_INLINE;
		ret->value = word;
	} else if (word > CANNOT_UNWIND) {
		ret->kind = OP_ARM_INDEX_IN_EXTAB;
		ret->value = address_in(word, index, place);
	}
	/* Each entry is read from the file, which may have changed since the search read it. */
	return address >= ret->start && address < ret->end;
}

/* An inline rule has three bytes of opcodes, some of which take the next byte as an operand. */
static bool pops_link_register(uint32_t rule)
{
	for (int shift = 16; shift >= 0; shift -= 8) {
		const uint32_t opcode = rule >> shift & 0xff;

		if ((opcode & 0xf8) == 0xa8 || (opcode & 0xf4) == 0x84)
			return true;
		if (opcode >> 4 == 8 || (opcode >= 0xb1 && opcode <= 0xb3) || opcode >> 4 == 0xc)
			shift -= 8;
	}
	return false;
}

/* Might the halfwords be a push, str or strd of lr to the stack, as ARM or as Thumb? */
static bool may_save_link_register(uint32_t first, uint32_t second)
{
	const bool as_thumb =
		first >> 8 == 0xb5 || (first == 0xe92d && second & 0x4000) ||
		((first & 0xff7f) == 0xf84d && second >> 12 == 14) ||
		((first & 0xfe5f) == 0xe84d && (second >> 12 == 14 || (second >> 8 & 15) == 14));
	const bool as_arm = ((second & 0xfff) == 0x92d && first & 0x4000) ||
			    ((second & 0xf5f) == 0x50d && first >> 12 == 14);

	return as_thumb || as_arm;
}

static bool saves_link_register_once(const struct op_elf *elf, uint64_t offset, uint32_t size)
{
	uint8_t block[4096];
	uint32_t previous = 0, count = 0;

	for (uint32_t done = 0; done < size && count <= 1; done += sizeof(block)) {
		const size_t len = OP_MIN((size_t)(size - done), sizeof(block));

		if (op_elf_read(elf, offset + done, len, NULL, block) < 0)
			return false;
		for (size_t i = 0; i + 1 < len; i += 2) {
			const uint32_t half = block[i] | (uint32_t)block[i + 1] << 8;

			count += may_save_link_register(previous, half);
			previous = half;
		}
	}
	return count == 1;
}

/*
 * Linkers never merge entries that refer to .ARM.extab. Functions that share an inline rule which
 * pops the link register must each save it, so one such instruction means one function.
 */
bool op_arm_index_is_one_function(const struct op_elf *elf, struct op_arm_index_entry entry)
{
	enum { MAX_FUNCTION_BYTES = 1 << 20 };
	const uint32_t size = entry.end - entry.start;
	uint64_t offset;

	if (size > MAX_FUNCTION_BYTES || !op_elf_address_offset(elf, entry.start, &offset))
		return false;
	return entry.kind == OP_ARM_INDEX_IN_EXTAB ||
	       (entry.kind == OP_ARM_INDEX_INLINE && !elf->big_endian &&
		pops_link_register(entry.value) && saves_link_register_once(elf, offset, size));
}
