// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/go/reader.h"

#include "libutil/macros.h"

void op_go_reader_init(struct op_go_reader *reader, const struct op_elf *elf)
{
	*reader = (struct op_go_reader){ .elf = elf, .word_size = elf->is_64 ? 8 : 4 };
	/* Go's 32-bit targets use REL, which keeps each pointer's value in place. */
	if (elf->is_64) {
		reader->relocations = op_elf_dynamic(elf, DT_RELA);
		reader->relocation_count = OP_MIN(op_elf_dynamic(elf, DT_RELACOUNT), UINT32_MAX);
	}
}

/* Fill @block with the bytes around @address. False if there are none. */
static bool load(struct op_go_reader *reader, uint64_t address, struct op_go_block *block)
{
	const GElf_Phdr *segment = op_elf_segment_at(reader->elf, address, 0);

	if (!segment || reader->result != 0)
		return false;
	const uint64_t at = address - segment->p_vaddr, start = at - at % OP_GO_BLOCK_SIZE;
	const size_t len = (size_t)OP_MIN(segment->p_filesz - start, sizeof(block->bytes));

	reader->result =
		op_elf_read(reader->elf, segment->p_offset + start, len, NULL, block->bytes);
	block->address = segment->p_vaddr + start;
	block->len = reader->result == 0 ? len : 0;
	return reader->result == 0;
}

static bool holds(const struct op_go_block *block, uint64_t address)
{
	return address - block->address < block->len;
}

/* Make the newest block the one that holds @address, loading it in place of the oldest. */
static bool seek(struct op_go_reader *reader, uint64_t address)
{
	size_t found = 0, oldest = 0;

	for (; found < OP_GO_BLOCKS && !holds(&reader->blocks[found], address); found++)
		if (reader->blocks[found].last_use < reader->blocks[oldest].last_use)
			oldest = found;
	if (found == OP_GO_BLOCKS) {
		if (!load(reader, address, &reader->blocks[oldest]))
			return false;
		found = oldest;
	}
	reader->blocks[found].last_use = ++reader->uses;
	reader->newest = found;
	return true;
}

uint8_t op_go_read_byte(struct op_go_reader *reader, uint64_t address)
{
	if (!holds(&reader->blocks[reader->newest], address) && !seek(reader, address))
		return 0;
	const struct op_go_block *block = &reader->blocks[reader->newest];

	return block->bytes[address - block->address];
}

uint64_t op_go_read_number(struct op_go_reader *reader, uint64_t address, size_t width)
{
	uint64_t value = 0;

	for (size_t i = 0; i < width; i++) {
		const size_t place = reader->elf->big_endian ? width - 1 - i : i;

		value |= (uint64_t)op_go_read_byte(reader, address + i) << 8 * place;
	}
	return value;
}

static uint64_t relocation_field(struct op_go_reader *reader, uint64_t index, size_t field)
{
	return op_go_read_number(reader, reader->relocations + index * sizeof(Elf64_Rela) + field,
				 8);
}

uint64_t op_go_read_pointer(struct op_go_reader *reader, uint64_t address)
{
	const size_t place = offsetof(Elf64_Rela, r_offset), count = reader->relocation_count;
	const uint64_t value = op_go_read_number(reader, address, reader->word_size);

	if (value)
		return value;
	/* In position-independent code, lld writes a pointer's value only to its relocation. */
	const size_t found = OP_SEARCH(i, count, relocation_field(reader, i, place) < address);

	if (found == count || relocation_field(reader, found, place) != address)
		return 0;
	return relocation_field(reader, found, offsetof(Elf64_Rela, r_addend));
}

size_t op_go_read_string(struct op_go_reader *reader, uint64_t address, char *ret, size_t size)
{
	size_t len = 0;

	for (uint8_t c; len + 1 < size && (c = op_go_read_byte(reader, address + len));)
		ret[len++] = (char)c;
	ret[len] = '\0';
	return len;
}

int op_go_reader_check(const struct op_go_reader *reader, struct op_error *err)
{
	if (reader->result == 0)
		return 0;
	errno = -reader->result;
	return op_fail_errno(err, "cannot read Go's function table in %s", reader->elf->path);
}
