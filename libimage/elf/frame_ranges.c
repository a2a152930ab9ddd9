// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/elf/frame_ranges.h"

#include "libimage/elf/unwind_index.h"

/* A pointer's encoding has its size in the low four bits, and what it is relative to above them. */
enum {
	POINTER_WORD = 0x00,
	POINTER_VARINT = 0x01,
	POINTER_U32 = 0x03,
	POINTER_U64 = 0x04,
	POINTER_S32 = 0x0b,
	POINTER_S64 = 0x0c,
	POINTER_SIZE_BITS = 0x0f,
	POINTER_PC_RELATIVE = 0x10,
	POINTER_UNKNOWN = OP_POINTER_OMITTED,
};

/* All that is read of an entry lies in its first bytes. */
enum { ENTRY_HEAD_BYTES = 64, PIECE_BYTES = 16384 };

typedef void function_visitor(void *context, uint64_t start, uint64_t value);

struct table {
	const struct op_elf *elf;
	uint64_t offset, address, size;
	bool has_section;
	/* The piece of the table that is in memory. */
	uint64_t piece_start;
	size_t piece_len;
	uint8_t piece[PIECE_BYTES];
	/* The common entry that the last function referred to. Most functions share one. */
	uint64_t common_at;
	uint8_t encoding, exception_encoding;
	/* One gets each function's size, and the other its exception table. Each may be NULL. */
	function_visitor *visit_range, *visit_exceptions;
	void *context;
};

static struct op_cursor cursor_over(const struct op_elf *elf, const uint8_t *bytes, size_t len)
{
	struct op_cursor cursor = op_cursor_over(bytes, len);

	cursor.big_endian = elf->big_endian;
	return cursor;
}

static uint64_t read_number(const struct op_elf *elf, struct op_cursor *in, uint8_t encoding)
{
	switch (encoding & POINTER_SIZE_BITS) {
	case POINTER_WORD:
		return elf->is_64 ? op_cursor_u64(in) : op_cursor_u32(in);
	case POINTER_VARINT:
		return op_cursor_varint(in);
	case POINTER_U32:
		return op_cursor_u32(in);
	case POINTER_S32:
		return (uint64_t)(int32_t)op_cursor_u32(in);
	case POINTER_U64:
	case POINTER_S64:
		return op_cursor_u64(in);
	default:
		in->failed = true;
		return 0;
	}
}

uint64_t op_elf_read_pointer(const struct op_elf *elf, struct op_cursor *in, uint8_t encoding,
			     uint64_t address)
{
	const uint64_t base = encoding & POINTER_PC_RELATIVE ? address + in->pos : 0;
	const uint64_t pointer = base + read_number(elf, in, encoding);

	in->failed |= (encoding & ~(POINTER_SIZE_BITS | POINTER_PC_RELATIVE)) != 0;
	return elf->is_64 ? pointer : (uint32_t)pointer;
}

/* A file without section headers still has .eh_frame_hdr, which says where the table begins. */
static bool find_through_index(struct table *table)
{
	const struct op_elf *elf = table->elf;
	const GElf_Phdr *index = op_elf_segment_of_type(elf, PT_GNU_EH_FRAME);
	uint8_t head[12];

	if (!index || op_elf_read(elf, index->p_offset, sizeof(head), NULL, head) < 0)
		return false;
	struct op_cursor in = cursor_over(elf, head, sizeof(head));

	op_cursor_u32(&in); /* the version, and three encodings of which the first is needed */
	table->address = op_elf_read_pointer(elf, &in, head[1], index->p_vaddr);
	if (in.failed || !op_elf_address_offset(elf, table->address, &table->offset) ||
	    table->offset > elf->size)
		return false;
	table->size = elf->size - table->offset;
	return true;
}

/* If the entry is not in memory, @ahead bytes are read. */
static struct op_cursor entry_head(struct table *table, uint64_t at, size_t ahead)
{
	const size_t len = (size_t)OP_MIN(table->size - at, (uint64_t)ENTRY_HEAD_BYTES);

	if (at < table->piece_start || at + len > table->piece_start + table->piece_len) {
		table->piece_start = at;
		table->piece_len = (size_t)OP_MIN(table->size - at, (uint64_t)ahead);
		if (op_elf_read(table->elf, table->offset + at, table->piece_len, NULL,
				table->piece) < 0)
			table->piece_len = 0;
	}
	return cursor_over(table->elf, table->piece + (at - table->piece_start),
			   table->piece_len ? len : 0);
}

/*
 * How the functions that refer to the common entry at @at encode their addresses. It also sets
 * `exception_encoding`, if they have exception tables.
 */
static uint8_t read_encoding(struct table *table, uint64_t at)
{
	uint8_t head[ENTRY_HEAD_BYTES] = { 0 };
	const size_t len = (size_t)OP_MIN(table->size - at, (uint64_t)sizeof(head));
	struct op_cursor in = cursor_over(table->elf, head, len);

	if (op_elf_read(table->elf, table->offset + at, len, NULL, head) < 0 ||
	    !op_cursor_u32(&in) || op_cursor_u32(&in))
		return POINTER_UNKNOWN;
	const uint8_t version = op_cursor_u8(&in);
	const char *letters = op_cursor_string(&in);

	if (in.failed || (letters[0] && letters[0] != 'z'))
		return POINTER_UNKNOWN;
	op_cursor_varint(&in); /* the alignment of code */
	op_cursor_varint(&in); /* the alignment of data */
	op_cursor_bytes(&in, version == 1); /* the return address's register */
	if (version != 1)
		op_cursor_varint(&in);
	/* Each letter announces one field, in the same order. */
	for (const char *letter = letters; *letter && !in.failed; letter++) {
		if (*letter == 'z')
			op_cursor_varint(&in);
		else if (*letter == 'L')
			table->exception_encoding = op_cursor_u8(&in);
		else if (*letter == 'P')
			read_number(table->elf, &in, op_cursor_u8(&in));
		else if (*letter == 'R' && op_cursor_left(&in))
			return op_cursor_u8(&in);
		else if (*letter != 'S')
			return POINTER_UNKNOWN;
	}
	return in.failed ? POINTER_UNKNOWN : POINTER_WORD;
}

/* @in is at the fields that the common entry announces, in the entry at @at. */
static uint64_t read_exception_table(const struct table *table, struct op_cursor in, uint64_t at)
{
	if (table->exception_encoding == OP_POINTER_OMITTED || !op_cursor_varint(&in))
		return 0;
	struct op_cursor stored = in;
	const uint64_t address = op_elf_read_pointer(table->elf, &in, table->exception_encoding,
						     table->address + at);

	/* A stored 0 means none, whatever it is relative to. */
	return !in.failed && read_number(table->elf, &stored, table->exception_encoding) ? address :
											   0;
}

/* Visit the entry at @at if it is a function's, and set *@len. False if it is damaged. */
static bool visit_entry(struct table *table, uint64_t at, size_t ahead, uint64_t *len)
{
	struct op_cursor in = entry_head(table, at, ahead);

	*len = op_cursor_u32(&in);
	if (in.failed || *len > table->size - at - in.pos)
		return false;
	in.len = (size_t)OP_MIN((uint64_t)in.len, in.pos + *len);
	/* A function's entry has the distance back to its common entry, which has 0. */
	const uint64_t here = at + in.pos, distance = op_cursor_u32(&in);

	if (!distance || distance > here)
		return true;
	if (here - distance != table->common_at) {
		table->common_at = here - distance;
		table->exception_encoding = OP_POINTER_OMITTED;
		table->encoding = read_encoding(table, table->common_at);
	}
	const uint64_t start =
		op_elf_read_pointer(table->elf, &in, table->encoding, table->address + at);
	const uint64_t size = read_number(table->elf, &in, table->encoding);

	if (in.failed || !size || size > UINT64_MAX - start)
		return true;
	const uint64_t exceptions =
		table->visit_exceptions ? read_exception_table(table, in, at) : 0;

	if (table->visit_range)
		table->visit_range(table->context, start, size);
	if (exceptions)
		table->visit_exceptions(table->context, start, exceptions);
	return true;
}

static void visit_all(struct table *table)
{
	/* A length of 0 marks the end, but tools that rewrite a binary append after it. */
	for (uint64_t at = 0, len; at < table->size; at += sizeof(uint32_t) + len) {
		if (!visit_entry(table, at, PIECE_BYTES, &len) || (!len && !table->has_section))
			return;
	}
}

/* False if the index leads to no sound entry of this table, as after some rewritings. */
static bool visit_described(struct table *table, uint64_t description)
{
	const uint64_t at = description - table->address;
	uint64_t len;

	return at < table->size && visit_entry(table, at, ENTRY_HEAD_BYTES, &len);
}

/* Visit the last function that starts at or before each address. False if the index is unsound. */
static bool visit_through_index(struct table *table, const uint64_t *next, const uint64_t *end)
{
	const struct op_unwind_index index = op_unwind_index_of(table->elf);
	struct op_unwind_index_entry entries[OP_UNWIND_INDEX_BATCH], previous = { 0 };

	for (uint64_t first = 0; first < index.count && next < end;
	     first += OP_UNWIND_INDEX_BATCH) {
		const size_t count = op_unwind_index_read(&index, first, entries);

		if (!count)
			return false;
		for (size_t i = 0; i < count && next < end; previous = entries[i++]) {
			if (entries[i].start < previous.start ||
			    (*next < entries[i].start && first + i &&
			     !visit_described(table, previous.description)))
				return false;
			while (next < end && *next < entries[i].start)
				next++;
		}
	}
	return index.count && (next == end || visit_described(table, previous.description));
}

/* False if the file has no table. */
static bool find_table(struct table *table)
{
	const GElf_Shdr *section = op_elf_section_named(table->elf, ".eh_frame");

	table->common_at = UINT64_MAX;
	table->has_section = op_elf_has_bytes(table->elf, section);
	if (!table->has_section)
		return !section && find_through_index(table);
	table->offset = section->sh_offset;
	table->address = section->sh_addr;
	table->size = section->sh_size;
	return true;
}

void op_elf_each_frame_range(const struct op_elf *elf,
			     void (*visit)(void *context, uint64_t start, uint64_t size),
			     void *context)
{
	struct table table = { elf, .visit_range = visit, .context = context };

	if (find_table(&table))
		visit_all(&table);
}

void op_elf_frame_ranges_near(const struct op_elf *elf, const uint64_t *addresses, size_t count,
			      void (*visit)(void *context, uint64_t start, uint64_t size),
			      void *context)
{
	struct table table = { elf, .visit_range = visit, .context = context };

	if (find_table(&table) && !visit_through_index(&table, addresses, addresses + count))
		visit_all(&table);
}

void op_elf_each_exception_table(const struct op_elf *elf,
				 void (*visit)(void *context, uint64_t start, uint64_t table),
				 void *context)
{
	struct table table = { elf, .visit_exceptions = visit, .context = context };

	if (find_table(&table))
		visit_all(&table);
}
