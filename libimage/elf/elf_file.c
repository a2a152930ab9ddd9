// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/elf/elf_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "libimage/elf/block_cache.h"
#include "libutil/cursor.h"

/*
 * These limits are far above what linkers write. The file's size is no limit, since a sparse file
 * can claim any size at no cost to its owner.
 */
enum {
	MAX_SEGMENTS = 1024,
	MAX_SECTION_NAMES = 1 << 20,
	MAX_DYNAMIC_ENTRIES = 4096,
	MAX_STREAM_ENTRIES = 1 << 24,
};

int op_elf_read(const struct op_elf *elf, uint64_t offset, size_t len, struct op_error *err,
		void *ret)
{
	if (!op_elf_holds(elf, offset, len))
		return op_fail(err, ENODATA, "%s is cut short", elf->path);
	if (elf->memory)
		memcpy(ret, elf->memory + offset, len);
	else if (op_block_cache_read(elf, offset, len, ret) < 0)
		return op_fail_errno(err, "cannot read %s", elf->path);
	return 0;
}

void op_elf_prefetch(const struct op_elf *elf, uint64_t offset, uint64_t len)
{
	if (!elf->memory)
		posix_fadvise(elf->fd, (off_t)(elf->start + offset), (off_t)len,
			      POSIX_FADV_WILLNEED);
}

uint64_t op_elf_number(const struct op_elf *elf, uint64_t offset, size_t width)
{
	uint8_t bytes[8];
	struct op_cursor cursor = { .data = bytes, .len = width, .big_endian = elf->big_endian };

	if (op_elf_read(elf, offset, width, NULL, bytes) < 0)
		return 0;
	return op_cursor_word(&cursor, width);
}

size_t op_elf_entry_size(const struct op_elf *elf, Elf_Type type)
{
	return (elf->is_64 ? elf64_fsize : elf32_fsize)(type, 1, EV_CURRENT);
}

void op_elf_stream_init(struct op_elf_stream *stream, const struct op_elf *elf, Elf_Type type,
			uint64_t offset, uint64_t count, struct op_error *err)
{
	stream->elf = elf;
	stream->err = err;
	stream->type = type;
	stream->entry_size = op_elf_entry_size(elf, type);
	stream->offset = offset;
	stream->left = count;
	stream->used = stream->filled = 0;
	stream->result = 0;
	if (count > MAX_STREAM_ENTRIES)
		stream->result = op_fail(err, EFBIG, "%s has a table of more than %d entries",
					 elf->path, MAX_STREAM_ENTRIES);
}

static int refill(struct op_elf_stream *stream)
{
	const struct op_elf *elf = stream->elf;
	size_t count = (size_t)OP_MIN(stream->left, sizeof(stream->piece) / stream->entry_size);
	Elf_Data data = { .d_buf = stream->piece,
			  .d_type = stream->type,
			  .d_version = EV_CURRENT,
			  .d_size = count * stream->entry_size };

	OP_TRY(op_elf_read(elf, stream->offset, data.d_size, stream->err, stream->piece));
	if (!(elf->is_64 ? elf64_xlatetom : elf32_xlatetom)(
		    &data, &data, elf->big_endian ? ELFDATA2MSB : ELFDATA2LSB))
		return op_fail(stream->err, ENOEXEC, "%s: %s", elf->path, elf_errmsg(-1));
	stream->offset += data.d_size;
	stream->left -= count;
	stream->used = 0;
	stream->filled = data.d_size;
	return 0;
}

static GElf_Ehdr widen_header(const Elf32_Ehdr *from)
{
	return (GElf_Ehdr){ .e_type = from->e_type,
			    .e_machine = from->e_machine,
			    .e_entry = from->e_entry,
			    .e_phoff = from->e_phoff,
			    .e_shoff = from->e_shoff,
			    .e_flags = from->e_flags,
			    .e_phentsize = from->e_phentsize,
			    .e_phnum = from->e_phnum,
			    .e_shentsize = from->e_shentsize,
			    .e_shnum = from->e_shnum,
			    .e_shstrndx = from->e_shstrndx };
}

static void widen(Elf_Type type, const void *entry, void *ret)
{
	const Elf32_Phdr *p = entry;
	const Elf32_Shdr *s = entry;
	const Elf32_Sym *symbol = entry;
	const Elf32_Dyn *dynamic = entry;
	const Elf32_Rel *rel = entry;

	switch (type) {
	case ELF_T_EHDR:
		*(GElf_Ehdr *)ret = widen_header(entry);
		break;
	case ELF_T_PHDR:
		*(GElf_Phdr *)ret = (GElf_Phdr){ p->p_type,  p->p_flags,  p->p_offset, p->p_vaddr,
						 p->p_paddr, p->p_filesz, p->p_memsz,  p->p_align };
		break;
	case ELF_T_SHDR:
		*(GElf_Shdr *)ret =
			(GElf_Shdr){ s->sh_name,      s->sh_type,   s->sh_flags, s->sh_addr,
				     s->sh_offset,    s->sh_size,   s->sh_link,	 s->sh_info,
				     s->sh_addralign, s->sh_entsize };
		break;
	case ELF_T_SYM:
		*(GElf_Sym *)ret =
			(GElf_Sym){ symbol->st_name,  symbol->st_info,	symbol->st_other,
				    symbol->st_shndx, symbol->st_value, symbol->st_size };
		break;
	case ELF_T_DYN:
		*(GElf_Dyn *)ret = (GElf_Dyn){ dynamic->d_tag, { dynamic->d_un.d_val } };
		break;
	default:
		*(GElf_Rela *)ret = (GElf_Rela){
			rel->r_offset,
			GELF_R_INFO(ELF32_R_SYM(rel->r_info), ELF32_R_TYPE(rel->r_info)),
			type == ELF_T_RELA ? (uint32_t)((const Elf32_Rela *)entry)->r_addend : 0
		};
	}
}

bool op_elf_stream_next(struct op_elf_stream *stream, void *ret)
{
	if (stream->used == stream->filled) {
		if (!stream->left || stream->result < 0)
			return false;
		stream->result = refill(stream);
		if (stream->result < 0)
			return false;
	}
	const uint8_t *entry = stream->piece + stream->used;

	stream->used += stream->entry_size;
	if (!stream->elf->is_64) {
		widen(stream->type, entry, ret);
		return true;
	}
	/* Symbols come by the hundred thousand, and a copy of a fixed size needs no call. */
	if (stream->type == ELF_T_SYM) {
		memcpy(ret, entry, sizeof(GElf_Sym));
		return true;
	}
	if (stream->type == ELF_T_REL)
		((GElf_Rela *)ret)->r_addend = 0;
	memcpy(ret, entry, stream->entry_size);
	return true;
}

static bool table_fits(const struct op_elf *elf, Elf_Type type, uint64_t offset, size_t count,
		       size_t entry_size)
{
	return offset && count && entry_size == op_elf_entry_size(elf, type) &&
	       op_elf_holds(elf, offset, (uint64_t)count * entry_size);
}

static int read_segments(struct op_elf *elf, struct op_error *err)
{
	const GElf_Ehdr *header = &elf->header;
	struct op_elf_stream stream;

	if (header->e_phnum > MAX_SEGMENTS ||
	    !table_fits(elf, ELF_T_PHDR, header->e_phoff, header->e_phnum, header->e_phentsize))
		return 0;
	op_elf_stream_init(&stream, elf, ELF_T_PHDR, header->e_phoff, header->e_phnum, err);
	for (GElf_Phdr segment; op_elf_stream_next(&stream, &segment);)
		if (!op_array_push(&elf->segments, segment))
			return op_fail_memory(err);
	return stream.result;
}

static int read_section_names(struct op_elf *elf, struct op_error *err)
{
	if (elf->header.e_shstrndx >= elf->sections.len)
		return 0;
	const GElf_Shdr *names = &elf->sections.items[elf->header.e_shstrndx];

	if (!op_elf_has_bytes(elf, names) || names->sh_size > MAX_SECTION_NAMES)
		return 0;
	elf->section_names = calloc((size_t)names->sh_size + 1, 1);
	if (!elf->section_names)
		return op_fail_memory(err);
	elf->section_names_size = (size_t)names->sh_size;
	return op_elf_read(elf, names->sh_offset, elf->section_names_size, err, elf->section_names);
}

static int read_sections(struct op_elf *elf, struct op_error *err)
{
	const GElf_Ehdr *header = &elf->header;
	struct op_elf_stream stream;

	if (header->e_shnum >= SHN_LORESERVE ||
	    !table_fits(elf, ELF_T_SHDR, header->e_shoff, header->e_shnum, header->e_shentsize))
		return 0;
	op_elf_stream_init(&stream, elf, ELF_T_SHDR, header->e_shoff, header->e_shnum, err);
	for (GElf_Shdr section; op_elf_stream_next(&stream, &section);)
		if (!op_array_push(&elf->sections, section))
			return op_fail_memory(err);
	OP_TRY(stream.result);
	return read_section_names(elf, err);
}

static int read_headers(struct op_elf *elf, struct op_error *err)
{
	uint8_t ident[EI_NIDENT] = { 0 };
	struct op_elf_stream stream;

	elf->serial = op_block_cache_new_serial();
	if (elf->size >= sizeof(ident))
		OP_TRY(op_elf_read(elf, 0, sizeof(ident), err, ident));
	elf->is_64 = ident[EI_CLASS] == ELFCLASS64;
	elf->big_endian = ident[EI_DATA] == ELFDATA2MSB;
	elf_version(EV_CURRENT);
	if (memcmp(ident, ELFMAG, SELFMAG) != 0 || (!elf->is_64 && ident[EI_CLASS] != ELFCLASS32) ||
	    (!elf->big_endian && ident[EI_DATA] != ELFDATA2LSB) ||
	    elf->size < op_elf_entry_size(elf, ELF_T_EHDR))
		return op_fail(err, ENOEXEC, "%s is not an ELF file", elf->path);
	op_elf_stream_init(&stream, elf, ELF_T_EHDR, 0, 1, err);
	if (!op_elf_stream_next(&stream, &elf->header))
		return stream.result;
	OP_TRY(read_segments(elf, err));
	return read_sections(elf, err);
}

int op_elf_init_fd(struct op_elf *elf, int fd, const char *path, struct op_error *err)
{
	struct stat status;

	*elf = (struct op_elf){ .path = path, .fd = fd };
	if (fstat(fd, &status) < 0)
		return op_fail_errno(err, "cannot read %s", path);
	elf->size = (uint64_t)status.st_size;
	return read_headers(elf, err);
}

int op_elf_init_part(struct op_elf *elf, int fd, uint64_t start, uint64_t size, const char *path,
		     struct op_error *err)
{
	*elf = (struct op_elf){ .path = path, .fd = fd, .start = start, .size = size };
	return read_headers(elf, err);
}

int op_elf_init_memory(struct op_elf *elf, void *memory, size_t len, const char *path,
		       struct op_error *err)
{
	*elf = (struct op_elf){ .path = path, .fd = -1, .memory = memory, .size = len };
	return read_headers(elf, err);
}

void op_elf_deinit(struct op_elf *elf)
{
	free(elf->memory);
	free(elf->segments.items);
	free(elf->sections.items);
	free(elf->section_names);
	*elf = (struct op_elf){ 0 };
}

const char *op_elf_section_name(const struct op_elf *elf, const GElf_Shdr *section)
{
	return section->sh_name < elf->section_names_size ? elf->section_names + section->sh_name :
							    "";
}

const GElf_Shdr *op_elf_section_named(const struct op_elf *elf, const char *name)
{
	for (size_t i = 0; i < elf->sections.len; i++)
		if (strcmp(op_elf_section_name(elf, &elf->sections.items[i]), name) == 0)
			return &elf->sections.items[i];
	return NULL;
}

const GElf_Shdr *op_elf_section_of_type(const struct op_elf *elf, uint32_t type)
{
	for (size_t i = 0; i < elf->sections.len; i++)
		if (elf->sections.items[i].sh_type == type)
			return &elf->sections.items[i];
	return NULL;
}

const GElf_Phdr *op_elf_segment_of_type(const struct op_elf *elf, uint32_t type)
{
	for (size_t i = 0; i < elf->segments.len; i++)
		if (elf->segments.items[i].p_type == type)
			return &elf->segments.items[i];
	return NULL;
}

bool op_elf_has_bytes(const struct op_elf *elf, const GElf_Shdr *section)
{
	return section && section->sh_type != SHT_NOBITS && section->sh_size &&
	       op_elf_holds(elf, section->sh_offset, section->sh_size);
}

bool op_elf_is_debug_only(const struct op_elf *elf)
{
	bool emptied = false;

	for (size_t i = 0; i < elf->sections.len; i++) {
		const GElf_Shdr *section = &elf->sections.items[i];

		if (!(section->sh_flags & SHF_EXECINSTR))
			continue;
		if (section->sh_type != SHT_NOBITS)
			return false;
		emptied = true;
	}
	return emptied;
}

const GElf_Phdr *op_elf_segment_at(const struct op_elf *elf, uint64_t address, uint32_t flags)
{
	for (size_t i = 0; i < elf->segments.len; i++) {
		const GElf_Phdr *segment = &elf->segments.items[i];

		if (segment->p_type == PT_LOAD && (segment->p_flags & flags) == flags &&
		    address - segment->p_vaddr < segment->p_filesz)
			return segment;
	}
	return NULL;
}

bool op_elf_address_offset(const struct op_elf *elf, uint64_t address, uint64_t *ret)
{
	const GElf_Phdr *segment = op_elf_segment_at(elf, address, 0);

	if (segment)
		*ret = address - segment->p_vaddr + segment->p_offset;
	return segment != NULL;
}

ssize_t op_elf_read_loaded(const struct op_elf *elf, uint64_t address, uint32_t flags, size_t most,
			   void *ret)
{
	const GElf_Phdr *segment = op_elf_segment_at(elf, address, flags);

	if (!segment || !op_elf_holds(elf, segment->p_offset, segment->p_filesz))
		return 0;
	const uint64_t at = address - segment->p_vaddr;
	const size_t len = (size_t)OP_MIN(segment->p_filesz - at, (uint64_t)most);

	return op_elf_read(elf, segment->p_offset + at, len, NULL, ret) ?: (ssize_t)len;
}

uint64_t op_elf_dynamic(const struct op_elf *elf, int64_t tag)
{
	const GElf_Phdr *segment = op_elf_segment_of_type(elf, PT_DYNAMIC);
	struct op_elf_stream stream;

	if (!segment)
		return 0;
	uint64_t count = segment->p_filesz / op_elf_entry_size(elf, ELF_T_DYN);

	op_elf_stream_init(&stream, elf, ELF_T_DYN, segment->p_offset,
			   OP_MIN(count, MAX_DYNAMIC_ENTRIES), NULL);
	for (GElf_Dyn entry; op_elf_stream_next(&stream, &entry) && entry.d_tag != DT_NULL;)
		if (entry.d_tag == tag)
			return entry.d_un.d_val;
	return 0;
}
