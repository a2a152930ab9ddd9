// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/elf/unwind_index.h"

#include <endian.h>
#include <string.h>

enum { COUNT_OFFSET = 8, HEADER_BYTES = 12, WORD_BYTES = 4, ENTRY_BYTES = 2 * WORD_BYTES };

/*
 * Only the encoding that linkers write is read: a 4-byte count, then pairs of 4-byte offsets from
 * the start of the header.
 */
struct op_unwind_index op_unwind_index_of(const struct op_elf *elf)
{
	static const uint8_t usual_form[] = { 1, 0x1b, 0x03, 0x3b };
	const GElf_Phdr *segment = op_elf_segment_of_type(elf, PT_GNU_EH_FRAME);
	uint8_t form[sizeof(usual_form)];

	if (!segment || segment->p_filesz < HEADER_BYTES ||
	    !op_elf_holds(elf, segment->p_offset, segment->p_filesz) ||
	    op_elf_read(elf, segment->p_offset, sizeof(form), NULL, form) < 0 ||
	    memcmp(form, usual_form, sizeof(form)) != 0)
		return (struct op_unwind_index){ 0 };
	const uint64_t stated = op_elf_number(elf, segment->p_offset + COUNT_OFFSET, WORD_BYTES);

	return (struct op_unwind_index){
		elf, segment, OP_MIN(stated, (segment->p_filesz - HEADER_BYTES) / ENTRY_BYTES)
	};
}

static uint64_t address_at(const struct op_unwind_index *index, uint64_t place)
{
	const uint64_t offset = index->segment->p_offset + HEADER_BYTES + place;

	return index->segment->p_vaddr +
	       (uint64_t)(int32_t)op_elf_number(index->elf, offset, WORD_BYTES);
}

uint64_t op_unwind_index_start(const struct op_unwind_index *index, uint64_t number)
{
	return address_at(index, number * ENTRY_BYTES);
}

uint64_t op_unwind_index_description(const struct op_unwind_index *index, uint64_t number)
{
	return address_at(index, number * ENTRY_BYTES + WORD_BYTES);
}

uint64_t op_unwind_index_next(const struct op_unwind_index *index, uint64_t address)
{
	/* The file states its count in 32 bits, so the count fits a size_t. */
	const size_t next =
		OP_SEARCH(i, (size_t)index->count, op_unwind_index_start(index, i) <= address);

	if (next == index->count)
		return UINT64_MAX;
	const uint64_t start = op_unwind_index_start(index, next);

	/* Each entry is read from the file, which may have changed since the search read it. */
	return start > address ? start : UINT64_MAX;
}

size_t op_unwind_index_read(const struct op_unwind_index *index, uint64_t first,
			    struct op_unwind_index_entry ret[OP_UNWIND_INDEX_BATCH])
{
	const size_t count = (size_t)OP_MIN(index->count - first, (uint64_t)OP_UNWIND_INDEX_BATCH);
	const uint64_t base = index->segment->p_vaddr;
	uint32_t words[2 * OP_UNWIND_INDEX_BATCH];

	if (op_elf_read(index->elf, index->segment->p_offset + HEADER_BYTES + first * ENTRY_BYTES,
			count * ENTRY_BYTES, NULL, words) < 0)
		return 0;
	for (size_t i = 0; i < 2 * count; i++)
		words[i] = index->elf->big_endian ? be32toh(words[i]) : le32toh(words[i]);
	for (size_t i = 0; i < count; i++)
		ret[i] = (struct op_unwind_index_entry){
			base + (uint64_t)(int32_t)words[2 * i],
			base + (uint64_t)(int32_t)words[2 * i + 1]
		};
	return count;
}
