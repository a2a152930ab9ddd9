// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/unwind/large_eh_frame.h"

#include <limits.h>
#include <sys/mman.h>

#include "libcollect/maps/file_content.h"
#include "libcollect/maps/remote_file.h"
#include "libimage/elf/unwind_index.h"
#include "libutil/file.h"

enum {
	MIN_FUNCTIONS = 10000,
	MAX_INDEX_BYTES = 32 << 20,
	MAX_ENTRY_BYTES = 1 << 20,
	PAGE_BYTES = 4096,
	/* An entry starts with its length. In an FDE, the distance back to its CIE comes next. */
	WORD_BYTES = 4,
};

struct op_large_eh_frame {
	/*
	 * Its `memory` is as large as the file, and is zero where nothing has been read. libdw is
	 * given that memory as an ELF file without sections, so that it goes by the index.
	 */
	struct op_elf image;
	struct op_unwind_index index;
	uint8_t *is_loaded; /* a bit for each page */
	Elf *elf;
	Dwarf_CFI *cfi;
};

OP_DEFINE_CLEANUP(struct op_large_eh_frame, op_large_eh_frame_close)

void op_large_eh_frame_close(struct op_large_eh_frame *table)
{
	if (!table)
		return;
	dwarf_cfi_end(table->cfi);
	elf_end(table->elf);
	if (table->image.memory)
		munmap(OP_TAKE(table->image.memory), (size_t)table->image.size);
	op_elf_deinit(&table->image);
	free(table->is_loaded);
	free(table);
}

static bool read_at_open(struct op_large_eh_frame *table, uint64_t offset, uint64_t len)
{
	return op_read_at(table->image.fd, table->image.memory + offset, (size_t)len, offset) == 0;
}

static bool read_headers_and_index(struct op_large_eh_frame *table)
{
	struct op_elf *image = &table->image;
	const GElf_Phdr *index = table->index.segment;

	if (!read_at_open(table, 0, op_elf_entry_size(image, ELF_T_EHDR)) ||
	    !read_at_open(table, image->header.e_phoff,
			  image->segments.len * image->header.e_phentsize) ||
	    !read_at_open(table, index->p_offset, index->p_filesz))
		return false;
	if (image->is_64) {
		Elf64_Ehdr *header = (void *)image->memory;

		header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
	} else {
		Elf32_Ehdr *header = (void *)image->memory;

		header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
	}
	return true;
}

struct op_large_eh_frame *op_large_eh_frame_open(int fd)
{
	OP_AUTO(op_large_eh_frame_close_at) struct op_large_eh_frame *table =
		calloc(1, sizeof(*table));

	if (!table || op_elf_init_fd(&table->image, fd, "", NULL) < 0)
		return NULL;
	struct op_elf *image = &table->image;

	table->index = op_unwind_index_of(image);
	/* libelf makes a copy of data in the other byte order, and would not see later pages. */
	if (table->index.count < MIN_FUNCTIONS ||
	    table->index.segment->p_filesz > MAX_INDEX_BYTES || image->size > INT32_MAX ||
	    image->big_endian != (BYTE_ORDER == BIG_ENDIAN))
		return NULL;
	const size_t size = (size_t)image->size;
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED)
		return NULL;
	madvise(memory, size, MADV_NOHUGEPAGE);
	image->memory = memory;
	table->is_loaded = calloc(size / PAGE_BYTES / CHAR_BIT + 1, 1);
	if (!table->is_loaded || !read_headers_and_index(table))
		return NULL;
	table->elf = elf_memory(memory, size);
	table->cfi = table->elf ? dwarf_getcfi_elf(table->elf) : NULL;
	return table->cfi ? OP_TAKE(table) : NULL;
}

static bool read_page(struct op_large_eh_frame *table, struct op_file *file, uint64_t page)
{
	/* The first page holds the ELF header, whose changes must stay. */
	const uint64_t offset =
		OP_MAX(page * PAGE_BYTES, (uint64_t)op_elf_entry_size(&table->image, ELF_T_EHDR));
	const size_t len = (size_t)(OP_MIN((page + 1) * PAGE_BYTES, table->image.size) - offset);
	uint8_t bytes[PAGE_BYTES];

	if (!file || (file->is_remote ?
			      op_read_at(op_remote_file_unwind_copy(file), bytes, len, offset) < 0 :
			      !op_file_read_part(file, bytes, len, offset)))
		return false;
	memcpy(table->image.memory + offset, bytes, len);
	return true;
}

/* A range outside the file needs no loading, since libdw refuses it. */
static bool load_range(struct op_large_eh_frame *table, struct op_file *file, uint64_t offset,
		       uint64_t len)
{
	if (!op_elf_holds(&table->image, offset, len))
		return true;
	for (uint64_t page = offset / PAGE_BYTES; page * PAGE_BYTES < offset + len; page++) {
		uint8_t *bits = &table->is_loaded[page / CHAR_BIT];
		const uint8_t bit = (uint8_t)(1 << page % CHAR_BIT);

		if (!(*bits & bit) && !read_page(table, file, page))
			return false;
		*bits |= bit;
	}
	return true;
}

static bool load_entry(struct op_large_eh_frame *table, struct op_file *file, uint64_t offset)
{
	if (!load_range(table, file, offset, WORD_BYTES))
		return false;
	const uint64_t len = op_elf_number(&table->image, offset, WORD_BYTES);

	return len <= MAX_ENTRY_BYTES && load_range(table, file, offset, WORD_BYTES + len);
}

Dwarf_CFI *op_large_eh_frame_load(struct op_large_eh_frame *table, struct op_file *file,
				  uint64_t address)
{
	const struct op_unwind_index *index = &table->index;
	const size_t next =
		OP_SEARCH(i, (size_t)index->count, op_unwind_index_start(index, i) <= address);

	if (!next)
		return table->cfi;
	const uint64_t fde = op_unwind_index_description(index, next - 1) -
			     index->segment->p_vaddr + index->segment->p_offset;
	const uint64_t cie_pointer = fde + WORD_BYTES;

	if (!load_entry(table, file, fde) ||
	    !load_entry(table, file,
			cie_pointer - op_elf_number(&table->image, cie_pointer, WORD_BYTES)))
		return NULL;
	return table->cfi;
}
