// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/identity.h"

#include "libutil/cursor.h"
#include "libutil/hash.h"

enum { PIECE_SIZE = 16384, MAX_DIGESTED = 1 << 30 };

static void skip_padding(struct op_cursor *cursor, size_t alignment)
{
	op_cursor_bytes(cursor, -cursor->pos & (alignment - 1));
}

static bool find_build_id(struct op_cursor notes, size_t alignment, struct op_id *ret)
{
	while (op_cursor_left(&notes)) {
		uint32_t name_size = op_cursor_u32(&notes);
		uint32_t size = op_cursor_u32(&notes);
		uint32_t type = op_cursor_u32(&notes);
		const uint8_t *name = op_cursor_bytes(&notes, name_size);

		skip_padding(&notes, alignment);
		const uint8_t *content = op_cursor_bytes(&notes, size);

		if (name && content && size && type == NT_GNU_BUILD_ID &&
		    name_size == sizeof(ELF_NOTE_GNU) &&
		    memcmp(name, ELF_NOTE_GNU, name_size) == 0) {
			*ret = op_id_make(OP_ID_BUILD_ID, content, OP_MIN(size, OP_ID_MAX));
			return true;
		}
		skip_padding(&notes, alignment);
	}
	return false;
}

bool op_notes_build_id(const void *notes, size_t len, struct op_id *ret)
{
	struct op_cursor cursor = op_cursor_over(notes, len);

	cursor.big_endian = BYTE_ORDER == BIG_ENDIAN;
	return find_build_id(cursor, 4, ret);
}

static bool read_build_id(const struct op_elf *elf, uint64_t offset, uint64_t size,
			  uint64_t alignment, struct op_id *ret)
{
	uint8_t notes[PIECE_SIZE];
	struct op_cursor cursor = { .data = notes,
				    .len = (size_t)OP_MIN(size, sizeof(notes)),
				    .big_endian = elf->big_endian };

	if (op_elf_read(elf, offset, cursor.len, NULL, notes) < 0)
		return false;
	/* Some linkers put 4-byte-aligned notes in an 8-byte-aligned segment. */
	return (alignment == 8 && find_build_id(cursor, 8, ret)) || find_build_id(cursor, 4, ret);
}

bool op_elf_build_id(const struct op_elf *elf, struct op_id *ret)
{
	for (size_t i = 0; i < elf->segments.len; i++) {
		const GElf_Phdr *p = &elf->segments.items[i];

		if (p->p_type == PT_NOTE &&
		    read_build_id(elf, p->p_offset, p->p_filesz, p->p_align, ret))
			return true;
	}
	for (size_t i = 0; i < elf->sections.len; i++) {
		const GElf_Shdr *s = &elf->sections.items[i];

		if (s->sh_type == SHT_NOTE &&
		    read_build_id(elf, s->sh_offset, s->sh_size, s->sh_addralign, ret))
			return true;
	}
	return false;
}

/*
 * Add a range of the file to @digest, and take its size off *@budget. The budget bounds the time
 * that overlapping or sparse segments can cost.
 */
static int digest_range(const struct op_elf *elf, uint64_t offset, uint64_t size, uint64_t *budget,
			struct op_error *err, struct op_digest *digest)
{
	uint8_t piece[PIECE_SIZE];

	size = offset < elf->size ? OP_MIN(size, elf->size - offset) : 0;
	size = OP_MIN(size, *budget);
	*budget -= size;
	for (uint64_t done = 0; done < size; done += sizeof(piece)) {
		size_t len = (size_t)OP_MIN(size - done, sizeof(piece));

		OP_TRY(op_elf_read(elf, offset + done, len, err, piece));
		op_digest_add(digest, piece, len);
	}
	return 0;
}

static int digest_code(const struct op_elf *elf, struct op_error *err, struct op_digest *digest)
{
	uint64_t budget = OP_MIN(elf->size, MAX_DIGESTED);

	for (size_t i = 0; i < elf->segments.len; i++) {
		const GElf_Phdr *p = &elf->segments.items[i];

		if (p->p_type == PT_LOAD && p->p_flags & PF_X)
			OP_TRY(digest_range(elf, p->p_offset, p->p_filesz, &budget, err, digest));
	}
	if (op_elf_segment_of_type(elf, PT_LOAD))
		return 0;
	for (size_t i = 0; i < elf->sections.len; i++) {
		const GElf_Shdr *s = &elf->sections.items[i];

		if (s->sh_flags & SHF_EXECINSTR && s->sh_type != SHT_NOBITS)
			OP_TRY(digest_range(elf, s->sh_offset, s->sh_size, &budget, err, digest));
	}
	return 0;
}

static const GElf_Phdr *code_segment(const struct op_elf *elf)
{
	for (size_t i = 0; i < elf->segments.len; i++) {
		const GElf_Phdr *p = &elf->segments.items[i];

		if (p->p_type == PT_LOAD && p->p_flags & PF_X && p->p_filesz)
			return p;
	}
	return NULL;
}

struct op_id op_elf_moved_identity(const struct op_elf *elf, const struct op_id *id)
{
	const GElf_Phdr *code = code_segment(elf);

	return op_id_moved(id, code ? code->p_vaddr - code->p_offset : 0);
}

bool op_elf_has_layout(const struct op_elf *elf, const struct op_image *image)
{
	const GElf_Phdr *code = image->kind == OP_IMAGE_FILE ? code_segment(elf) : NULL;

	for (size_t i = 0; code && i < image->segment_count; i++) {
		const struct op_segment *segment = &image->segments[i];

		/*
		 * Find the segment by the code's last byte: a tool that moved the code may have
		 * split the ELF headers off its start.
		 */
		if (code->p_vaddr + code->p_filesz - 1 - segment->address < segment->size)
			return segment->address - segment->offset == code->p_vaddr - code->p_offset;
	}
	return true;
}

/* patchelf makes room in a fixed-address program by putting a writable segment before the rest. */
static bool was_shifted(const struct op_elf *elf)
{
	const GElf_Phdr *first = op_elf_segment_of_type(elf, PT_LOAD);

	return elf->header.e_type == ET_EXEC && first && !first->p_offset &&
	       first->p_flags == (PF_R | PF_W) && op_elf_segment_of_type(elf, PT_DYNAMIC);
}

int op_elf_identity(const struct op_elf *elf, struct op_error *err, struct op_id *ret)
{
	struct op_digest digest;
	uint8_t bytes[OP_DIGEST_SIZE];

	if (op_elf_build_id(elf, ret)) {
		if (was_shifted(elf))
			*ret = op_elf_moved_identity(elf, ret);
		return 0;
	}
	op_digest_init(&digest);
	op_digest_add_u64(&digest, elf->size);
	OP_TRY(digest_code(elf, err, &digest));
	op_digest_finish(&digest, bytes);
	*ret = op_id_make(OP_ID_CONTENT, bytes, sizeof(bytes));
	return 0;
}

int op_elf_crc32(const struct op_elf *elf, struct op_error *err, uint32_t *ret)
{
	uint8_t piece[PIECE_SIZE];
	uint32_t crc = 0;

	if (elf->size > UINT32_MAX)
		return op_fail(err, EFBIG, "%s is too large to checksum", elf->path);
	for (uint64_t done = 0; done < elf->size; done += sizeof(piece)) {
		size_t len = (size_t)OP_MIN(elf->size - done, sizeof(piece));

		OP_TRY(op_elf_read(elf, done, len, err, piece));
		crc = op_crc32(crc, piece, len);
	}
	*ret = crc;
	return 0;
}
