// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/identity.h"

#include "libimage/code_mark.h"
#include "libutil/cursor.h"
#include "libutil/hash.h"

enum { PIECE_SIZE = 16384, MAX_DIGESTED = 1 << 30, MAX_DIGESTED_UNASKED = 4 << 20 };

struct note_kind {
	char owner[4];
	uint32_t type;
};

static const struct note_kind GNU_BUILD_ID = { ELF_NOTE_GNU, NT_GNU_BUILD_ID };
static const struct note_kind GO_BUILD_ID = { "Go", 4 };

static void skip_padding(struct op_cursor *cursor, size_t alignment)
{
	op_cursor_bytes(cursor, -cursor->pos & (alignment - 1));
}

static bool find_build_id(struct op_cursor notes, size_t alignment, struct note_kind kind,
			  struct op_id *ret)
{
	while (op_cursor_left(&notes)) {
		uint32_t name_size = op_cursor_u32(&notes);
		uint32_t size = op_cursor_u32(&notes);
		uint32_t type = op_cursor_u32(&notes);
		const uint8_t *name = op_cursor_bytes(&notes, name_size);

		skip_padding(&notes, alignment);
		const uint8_t *content = op_cursor_bytes(&notes, size);

		if (name && content && size && type == kind.type &&
		    name_size == sizeof(kind.owner) && memcmp(name, kind.owner, name_size) == 0) {
			*ret = op_id_make(OP_ID_BUILD_ID, content, OP_MIN(size, OP_BUILD_ID_MAX));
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
	return find_build_id(cursor, 4, GNU_BUILD_ID, ret);
}

static bool read_build_id(const struct op_elf *elf, uint64_t offset, uint64_t size,
			  uint64_t alignment, struct note_kind kind, struct op_id *ret)
{
	uint8_t notes[PIECE_SIZE];
	struct op_cursor cursor = { .data = notes,
				    .len = (size_t)OP_MIN(size, sizeof(notes)),
				    .big_endian = elf->big_endian };

	if (op_elf_read(elf, offset, cursor.len, NULL, notes) < 0)
		return false;
	/* Some linkers put 4-byte-aligned notes in an 8-byte-aligned segment. */
	return (alignment == 8 && find_build_id(cursor, 8, kind, ret)) ||
	       find_build_id(cursor, 4, kind, ret);
}

static bool loaded_build_id(const struct op_elf *elf, struct note_kind kind, struct op_id *ret)
{
	for (size_t i = 0; i < elf->segments.len; i++) {
		const GElf_Phdr *p = &elf->segments.items[i];

		if (p->p_type == PT_NOTE &&
		    read_build_id(elf, p->p_offset, p->p_filesz, p->p_align, kind, ret))
			return true;
	}
	return false;
}

bool op_elf_build_id(const struct op_elf *elf, struct op_id *ret)
{
	if (loaded_build_id(elf, GNU_BUILD_ID, ret))
		return true;
	for (size_t i = 0; i < elf->sections.len; i++) {
		const GElf_Shdr *s = &elf->sections.items[i];

		if (s->sh_type == SHT_NOTE && read_build_id(elf, s->sh_offset, s->sh_size,
							    s->sh_addralign, GNU_BUILD_ID, ret))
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
bool op_elf_was_shifted(const struct op_elf *elf)
{
	const GElf_Phdr *first = op_elf_segment_of_type(elf, PT_LOAD);

	return elf->header.e_type == ET_EXEC && first && !first->p_offset &&
	       first->p_flags == (PF_R | PF_W) && op_elf_segment_of_type(elf, PT_DYNAMIC);
}

int op_elf_unmarked_identity(const struct op_elf *elf, struct op_error *err, struct op_id *ret)
{
	const GElf_Phdr *code = code_segment(elf);
	struct op_digest digest;
	uint8_t bytes[OP_DIGEST_SIZE];

	if (op_elf_build_id(elf, ret)) {
		if (op_elf_was_shifted(elf))
			*ret = op_id_moved(ret, code ? code->p_vaddr - code->p_offset : 0);
		return 0;
	}
	op_digest_init(&digest);
	op_digest_add_u64(&digest, elf->size);
	OP_TRY(digest_code(elf, err, &digest));
	op_digest_finish(&digest, bytes);
	*ret = op_id_make(OP_ID_CONTENT, bytes, sizeof(bytes));
	return 0;
}

static bool is_cheap_to_digest(const struct op_elf *elf)
{
	uint64_t size = 0;

	for (size_t i = 0; i < elf->segments.len; i++) {
		const GElf_Phdr *p = &elf->segments.items[i];

		if (p->p_type == PT_LOAD && p->p_flags & PF_X)
			size += OP_MIN(p->p_filesz, (uint64_t)MAX_DIGESTED);
	}
	return size <= MAX_DIGESTED_UNASKED;
}

int op_elf_identify(const struct op_elf *elf, struct op_error *err, struct op_image *image)
{
	struct op_id build, go_build = { 0 };
	const bool has_build_id = op_elf_build_id(elf, &build);
	uint8_t digest[OP_DIGEST_SIZE];
	struct op_mark mark;

	/* The kernel patches its vdso, so the copy in memory differs from the file of its build. */
	if (elf->memory || !op_elf_has_code_segment(elf) || op_elf_is_debug_only(elf))
		return op_elf_unmarked_identity(elf, err, &image->id);
	if (!has_build_id)
		loaded_build_id(elf, GO_BUILD_ID, &go_build);
	OP_TRY(op_elf_code_mark(elf, !has_build_id, &go_build, err, digest, &mark));
	if (!has_build_id)
		build = op_id_make(OP_ID_CONTENT, digest, sizeof(digest));
	image->id = op_id_marked(&build, mark);
	if (has_build_id ? op_elf_was_shifted(elf) : is_cheap_to_digest(elf))
		return op_elf_unmarked_identity(elf, err, &image->former);
	return 0;
}

static bool has_segment_ending_at(const struct op_image *image, uint64_t end)
{
	for (size_t i = 0; i < image->segment_count; i++)
		if (image->segments[i].address + image->segments[i].size == end)
			return true;
	return false;
}

/* A debug file gives only a segment's size in memory, which may include zeros if it is writable. */
static bool code_ends_as_recorded(const struct op_elf *elf, const struct op_image *image)
{
	for (size_t i = 0; i < elf->segments.len; i++) {
		const GElf_Phdr *p = &elf->segments.items[i];

		if (p->p_type == PT_LOAD && (p->p_flags & (PF_X | PF_W)) == PF_X && p->p_memsz &&
		    !has_segment_ending_at(image, p->p_vaddr + p->p_memsz) &&
		    !has_segment_ending_at(image, p->p_vaddr + p->p_filesz))
			return false;
	}
	return true;
}

/* An image with no mark has only its segments, if even those, to back up its build-id. */
static enum op_fit fit_unmarked(const struct op_elf *elf, const struct op_id *own,
				const struct op_image *image)
{
	struct op_id former;

	if (own->kind == OP_ID_CONTENT ? image->id.kind != OP_ID_CONTENT :
					 !op_id_same_build(own, &image->id))
		return OP_FIT_NONE;
	if (op_elf_unmarked_identity(elf, NULL, &former) < 0 ||
	    !op_id_same_build(&former, &image->id))
		return OP_FIT_NONE;
	if (image->kind == OP_IMAGE_FILE && image->id.kind == OP_ID_BUILD_ID &&
	    image->segment_count && !code_ends_as_recorded(elf, image))
		return OP_FIT_NONE;
	/* An image that records no segments is taken to have the linker's layout. */
	const bool has_offsets = !image->segment_count && former.kind == OP_ID_MOVED ?
					 op_id_equal(&former, &image->id) :
					 op_elf_has_layout(elf, image);

	return has_offsets && !op_elf_is_debug_only(elf) ? OP_FIT_WHOLE : OP_FIT_ADDRESSES;
}

enum op_fit op_elf_fit(const struct op_elf *elf, const struct op_id *own,
		       const struct op_image *image)
{
	struct op_mark wanted, found;

	if (!op_id_mark(&image->id, &wanted))
		return fit_unmarked(elf, own, image);
	if (!op_id_same_build(own, &image->id) ||
	    (op_elf_has_code_segment(elf) && op_elf_addresses_mark(elf) != wanted.addresses))
		return OP_FIT_NONE;
	if (!op_id_mark(own, &found))
		return OP_FIT_ADDRESSES;
	if (found.content != wanted.content)
		return OP_FIT_NONE;
	return found.offsets == wanted.offsets ? OP_FIT_WHOLE : OP_FIT_ADDRESSES;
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
