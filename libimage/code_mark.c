// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/code_mark.h"

#include "libutil/cursor.h"

/* These numbers are part of every stored identity, so they must never change. */
enum { PIECE_SIZE = 4096, PIECES_WITH_BUILD_ID = 32, PIECES_ALONE = 1 << 18 };
enum { MAX_DYNAMIC_ENTRIES = 512, MAX_HEADER_GAP = 64, GO_HEADERS_SIZE = 4096, GO_TABLE_START = 8 };

static bool is_code(const GElf_Phdr *segment)
{
	return segment->p_type == PT_LOAD && segment->p_flags & PF_X && segment->p_memsz;
}

/*
 * Go's linker puts the section headers in the segment of code, and their names among the constants,
 * where strip erases them. It is the only linker that aligns PT_PHDR to a page.
 */
static bool has_layout_of_go(const struct op_elf *elf)
{
	const GElf_Phdr *headers = op_elf_segment_of_type(elf, PT_PHDR);

	return headers && headers->p_align >= GO_HEADERS_SIZE;
}

static bool is_digested(const struct op_elf *elf, const GElf_Phdr *segment, bool with_constants)
{
	/* A position-independent Go program keeps its function table here. */
	if (segment->p_type == PT_GNU_RELRO)
		return with_constants && has_layout_of_go(elf);
	return is_code(segment) ||
	       (with_constants && segment->p_type == PT_LOAD && !(segment->p_flags & PF_W));
}

bool op_elf_has_code_segment(const struct op_elf *elf)
{
	for (size_t i = 0; i < elf->segments.len; i++)
		if (is_code(&elf->segments.items[i]))
			return true;
	return false;
}

static uint16_t fold(uint64_t value)
{
	return (uint16_t)(value ^ value >> 16 ^ value >> 32 ^ value >> 48);
}

/* Only a segment's end counts, because patchelf may split the headers off its start. */
uint16_t op_elf_addresses_mark(const struct op_elf *elf)
{
	uint64_t sum = elf->header.e_entry;

	for (size_t i = 0; i < elf->segments.len; i++) {
		const GElf_Phdr *segment = &elf->segments.items[i];

		if (is_code(segment))
			sum = sum * 65599 + segment->p_vaddr + segment->p_memsz;
	}
	return fold(sum);
}

/* The size of what follows the ELF file proper, such as a self-extracting program's payload. */
static uint64_t appended_size(const struct op_elf *elf)
{
	uint64_t end = elf->header.e_shoff + elf->sections.len * op_elf_entry_size(elf, ELF_T_SHDR);

	for (size_t i = 0; i < elf->sections.len; i++) {
		const GElf_Shdr *section = &elf->sections.items[i];

		if (op_elf_has_bytes(elf, section))
			end = OP_MAX(end, section->sh_offset + section->sh_size);
	}
	return elf->sections.len ? elf->size - end : 0;
}

static uint16_t offsets_mark(const struct op_elf *elf, bool stands_alone)
{
	uint64_t sum = stands_alone ? appended_size(elf) : 0;

	for (size_t i = 0; i < elf->segments.len; i++) {
		const GElf_Phdr *segment = &elf->segments.items[i];

		if (is_code(segment))
			sum = sum * 65599 + segment->p_vaddr - segment->p_offset;
	}
	return fold(sum);
}

/* The file offset after the ELF header, the program headers, and the notes that follow them. */
static uint64_t end_of_headers(const struct op_elf *elf)
{
	uint64_t end = op_elf_entry_size(elf, ELF_T_EHDR);

	if (has_layout_of_go(elf))
		return GO_HEADERS_SIZE;
	if (elf->header.e_phoff == end)
		end += elf->segments.len * op_elf_entry_size(elf, ELF_T_PHDR);
	for (size_t i = 0; i < elf->segments.len; i++) {
		const GElf_Phdr *segment = &elf->segments.items[i];

		if ((segment->p_type == PT_INTERP || segment->p_type == PT_NOTE) &&
		    segment->p_offset - end < MAX_HEADER_GAP)
			end = segment->p_offset + segment->p_filesz;
	}
	return end;
}

/* The tags that give the address and the size of those dynamic tables that linkers put last. */
static const int64_t TABLE_TAGS[][2] = { { DT_STRTAB, DT_STRSZ },
					 { DT_RELA, DT_RELASZ },
					 { DT_REL, DT_RELSZ },
					 { DT_JMPREL, DT_PLTRELSZ } };

struct table_ends {
	uint64_t addresses[OP_COUNT_OF(TABLE_TAGS)];
};

static struct table_ends find_table_ends(const struct op_elf *elf)
{
	const GElf_Phdr *dynamic = op_elf_segment_of_type(elf, PT_DYNAMIC);
	struct table_ends ends = { 0 };
	struct op_elf_stream stream;

	if (!dynamic)
		return ends;
	const uint64_t count = dynamic->p_filesz / op_elf_entry_size(elf, ELF_T_DYN);

	op_elf_stream_init(&stream, elf, ELF_T_DYN, dynamic->p_offset,
			   OP_MIN(count, MAX_DYNAMIC_ENTRIES), NULL);
	for (GElf_Dyn entry; op_elf_stream_next(&stream, &entry) && entry.d_tag != DT_NULL;)
		for (size_t i = 0; i < OP_COUNT_OF(TABLE_TAGS); i++)
			if (entry.d_tag == TABLE_TAGS[i][0] || entry.d_tag == TABLE_TAGS[i][1])
				ends.addresses[i] += entry.d_un.d_val;
	return ends;
}

/*
 * How many bytes at the start of @segment are headers and dynamic tables? Many linkers load those
 * together with the code, and strip, chrpath and patchelf rewrite them.
 */
static uint64_t leading_tables(const struct op_elf *elf, const GElf_Phdr *segment,
			       const struct table_ends *tables)
{
	const uint64_t headers = end_of_headers(elf);
	/* A linker script may put the tables after the code. A library's entry point is 0. */
	const uint64_t entry = elf->header.e_entry ?: UINT64_MAX;
	const uint64_t limit = OP_MIN(segment->p_filesz, entry - segment->p_vaddr);
	uint64_t size = segment->p_offset < headers ? headers - segment->p_offset : 0;

	for (size_t i = 0; i < OP_COUNT_OF(tables->addresses); i++) {
		const uint64_t end = tables->addresses[i] - segment->p_vaddr;

		if (end <= limit)
			size = OP_MAX(size, end);
	}
	return OP_MIN(size, segment->p_filesz);
}

/* Some linkers fill the gaps between sections with traps, where GNU strip writes zeros. */
static void erase_traps(uint8_t bytes[PIECE_SIZE])
{
	enum { X86_TRAP = 0xcc, ARM_TRAP = 0xd4 };

	/* With a constant length, compilers do many bytes at a time. */
	for (size_t i = 0; i < PIECE_SIZE; i++)
		bytes[i] = bytes[i] == X86_TRAP || bytes[i] == ARM_TRAP ? 0 : bytes[i];
}

/* Go's function table starts with a version, two zeros, and the sizes of instruction and word. */
static bool starts_go_table(const struct op_elf *elf, const uint8_t bytes[GO_TABLE_START])
{
	struct op_cursor in = op_cursor_over(bytes, GO_TABLE_START);

	in.big_endian = elf->big_endian;
	return op_cursor_u32(&in) >= 0xfffffff0 && !op_cursor_u16(&in) && bytes[6] >= 1 &&
	       bytes[6] <= 4 && (bytes[7] == 4 || bytes[7] == 8);
}

/*
 * Advance *@offset to Go's function table, or beyond @end if there is none. The table has the names
 * and lines, and comes after the section names that strip erases.
 */
static int skip_to_go_table(const struct op_elf *elf, uint64_t end, struct op_error *err,
			    uint64_t *offset)
{
	uint8_t piece[PIECE_SIZE];

	end = OP_MIN(end, (uint64_t)PIECES_ALONE * PIECE_SIZE);
	while (*offset + GO_TABLE_START <= end) {
		const size_t len = (size_t)OP_MIN(end - *offset, sizeof(piece));

		OP_TRY(op_elf_read(elf, *offset, len, err, piece));
		for (size_t at = 0; at + GO_TABLE_START <= len; at += 4, *offset += 4)
			if (starts_go_table(elf, piece + at))
				return 0;
	}
	*offset = UINT64_MAX;
	return 0;
}

/*
 * Add up to @pieces pieces of a range to @digest: all of it if they suffice, and otherwise its two
 * ends and even steps between. Code that moves changes the calls to it from everywhere else, so a
 * few pieces show nearly any change of layout.
 */
static int digest_pieces(const struct op_elf *elf, uint64_t offset, uint64_t size, uint64_t pieces,
			 struct op_error *err, struct op_digest *digest)
{
	const uint64_t total = (size + PIECE_SIZE - 1) / PIECE_SIZE;
	uint8_t piece[PIECE_SIZE] = { 0 };

	pieces = OP_MIN(pieces, total);
	for (uint64_t i = 0; i < pieces; i++) {
		const uint64_t at = (i ? i * (total - 1) / (pieces - 1) : 0) * PIECE_SIZE;
		const size_t len = (size_t)OP_MIN(size - at, sizeof(piece));

		OP_TRY(op_elf_read(elf, offset + at, len, err, piece));
		erase_traps(piece);
		op_digest_add(digest, piece, len);
	}
	return 0;
}

int op_elf_code_mark(const struct op_elf *elf, bool stands_alone, const struct op_id *go_build_id,
		     struct op_error *err, uint8_t digest[OP_DIGEST_SIZE], struct op_mark *ret)
{
	const struct table_ends tables = find_table_ends(elf);
	/* The budget bounds the time that overlapping or sparse segments can cost. */
	uint64_t budget = PIECES_ALONE;
	struct op_digest state;
	size_t count = 0;

	for (size_t i = 0; i < elf->segments.len; i++)
		count += is_digested(elf, &elf->segments.items[i], stands_alone);
	op_digest_init(&state);
	op_digest_add(&state, go_build_id->bytes, go_build_id->len);
	for (size_t i = 0; count && budget && i < elf->segments.len; i++) {
		const GElf_Phdr *segment = &elf->segments.items[i];

		if (!is_digested(elf, segment, stands_alone) || segment->p_offset > elf->size)
			continue;
		const uint64_t size = OP_MIN(segment->p_filesz, elf->size - segment->p_offset);
		const uint64_t skipped = OP_MIN(leading_tables(elf, segment, &tables), size);

		if (skipped == size)
			continue;
		const uint64_t pieces =
			stands_alone ? budget : OP_MAX(PIECES_WITH_BUILD_ID / count, 1);
		const uint64_t end = segment->p_offset + size;
		uint64_t start = segment->p_offset + skipped;

		if (!is_code(segment) && has_layout_of_go(elf))
			OP_TRY(skip_to_go_table(elf, end, err, &start));
		budget -= OP_MIN(budget, OP_MIN(pieces, size / PIECE_SIZE + 1));
		if (start >= end)
			continue;
		op_digest_add_u64(&state, segment->p_vaddr + size);
		OP_TRY(digest_pieces(elf, start, end - start, pieces, err, &state));
	}
	op_digest_finish(&state, digest);

	struct op_cursor start = op_cursor_over(digest, OP_DIGEST_SIZE);

	*ret = (struct op_mark){ .content = op_cursor_u32(&start),
				 .addresses = op_elf_addresses_mark(elf),
				 .offsets = offsets_mark(elf, stands_alone) };
	return 0;
}
