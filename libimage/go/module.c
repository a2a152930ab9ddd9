// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/go/module.h"

#include "libutil/macros.h"

/* Positions in `moduledata`, in words. A slice is a pointer, a length and a capacity. */
enum {
	HEADER = 0,
	NAMES = 1,
	UNIT_FILES = 4,
	FILES = 7,
	VALUES = 10,
	RECORDS = 13,
	INDEX = 16,
	TEXT = 22,
	TEXT_END = 23,
	FUNCTION_DATA_1_18 = 38,
	FUNCTION_DATA_1_20 = 40,
	FUNCTION_DATA_LAST = 48,
};

/* The linker sorts variables by size, so `moduledata` comes before any large one. */
enum { MAX_SEARCHED_BYTES = 16 << 20, MAX_CANDIDATES = 256, MAX_ALIGNMENT = 64 };

struct search {
	struct op_go_reader *reader;
	uint64_t bytes_left;
	unsigned int candidates;
};

/* The section that holds `moduledata`, which has had one of its own since Go 1.26. */
static const GElf_Shdr *module_section(const struct op_elf *elf)
{
	return op_elf_section_named(elf, ".go.module") ?: op_elf_section_named(elf, ".noptrdata");
}

static bool has_go_note(const struct op_elf *elf, const GElf_Phdr *segment)
{
	char notes[512];
	const size_t len = (size_t)OP_MIN(segment->p_filesz, sizeof(notes));

	return segment->p_type == PT_NOTE &&
	       op_elf_read(elf, segment->p_offset, len, NULL, notes) == 0 &&
	       memmem(notes, len, "Go\0\0", 4);
}

bool op_elf_has_go(const struct op_elf *elf)
{
	for (size_t i = 0; !elf->sections.len && i < elf->segments.len; i++)
		if (has_go_note(elf, &elf->segments.items[i]))
			return true;
	return op_elf_has_bytes(elf, module_section(elf));
}

static uint64_t number_at(struct op_go_reader *reader, uint64_t base, size_t word)
{
	return op_go_read_number(reader, base + word * reader->word_size, reader->word_size);
}

static uint64_t pointer_at(struct op_go_reader *reader, uint64_t base, size_t word)
{
	return op_go_read_pointer(reader, base + word * reader->word_size);
}

static struct op_go_slice slice_at(struct op_go_reader *reader, uint64_t base, size_t word)
{
	return (struct op_go_slice){ pointer_at(reader, base, word),
				     number_at(reader, base, word + 1) };
}

/* Do six full slices start at @base? Their lengths need no relocation, so this test is cheap. */
static bool looks_like_module(struct op_go_reader *reader, uint64_t base)
{
	for (size_t slice = NAMES; slice <= INDEX; slice += 3) {
		const uint64_t len = number_at(reader, base, slice + 1);

		if (!len || len > UINT32_MAX || len != number_at(reader, base, slice + 2))
			return false;
	}
	return number_at(reader, base, RECORDS + 1) / 8 >= number_at(reader, base, INDEX + 1);
}

static bool read_format(struct op_go_reader *reader, uint64_t header, enum op_go_format *ret)
{
	switch (op_go_read_u32(reader, header)) {
	case 0xfffffffa:
		*ret = OP_GO_1_16;
		return true;
	case 0xfffffff0:
		*ret = OP_GO_1_18;
		return true;
	case 0xfffffff1:
		*ret = OP_GO_1_20;
		return true;
	default:
		return false;
	}
}

/*
 * Since Go 1.26 the functions' data follows their records. Releases add fields to `moduledata`
 * without changing the format's number, so the field is known by its value and not by its place.
 */
static void find_data_after_records(struct op_go_reader *reader, uint64_t base,
				    struct op_go_module *module)
{
	const uint64_t records_end = module->records.address + module->records.count;

	for (size_t word = FUNCTION_DATA_1_20; word <= FUNCTION_DATA_LAST; word++) {
		if (pointer_at(reader, base, word) - records_end < MAX_ALIGNMENT) {
			module->function_data = pointer_at(reader, base, word);
			/* The field between the two is the end of the tables. */
			module->text_sections = slice_at(reader, base, word + 2);
			return;
		}
	}
}

/*
 * The header has a format, two zeros, the instruction unit and the word size. Words follow: the
 * numbers of functions and files, the start of the code (from Go 1.18, and zero from 1.26), and the
 * offset of each table.
 */
static bool read_module(struct op_go_reader *reader, uint64_t base, struct op_go_module *ret)
{
	const uint64_t header = pointer_at(reader, base, HEADER), words = header + 8;
	struct op_go_module module = {
		.instruction_unit = op_go_read_byte(reader, header + 6),
		.names = slice_at(reader, base, NAMES),
		.unit_files = slice_at(reader, base, UNIT_FILES),
		.files = slice_at(reader, base, FILES),
		.values = slice_at(reader, base, VALUES),
		.records = slice_at(reader, base, RECORDS),
		.index = slice_at(reader, base, INDEX),
		.text = pointer_at(reader, base, TEXT),
		.text_end = pointer_at(reader, base, TEXT_END),
	};

	if (!read_format(reader, header, &module.format) || !module.instruction_unit ||
	    op_go_read_byte(reader, header + 7) != reader->word_size ||
	    number_at(reader, words, 0) + 1 != module.index.count ||
	    header + number_at(reader, words, module.format == OP_GO_1_16 ? 2 : 3) !=
		    module.names.address)
		return false;
	if (module.format == OP_GO_1_20 && !pointer_at(reader, words, 2)) {
		find_data_after_records(reader, base, &module);
	} else if (module.format != OP_GO_1_16) {
		const size_t word =
			module.format == OP_GO_1_18 ? FUNCTION_DATA_1_18 : FUNCTION_DATA_1_20;

		module.function_data = pointer_at(reader, base, word);
		module.text_sections = slice_at(reader, base, word + 1);
	}
	*ret = module;
	return true;
}

static bool search_range(struct search *search, uint64_t start, uint64_t size,
			 struct op_go_module *ret)
{
	struct op_go_reader *reader = search->reader;

	size = OP_MIN(size, search->bytes_left);
	search->bytes_left -= size;
	for (uint64_t at = -start % reader->word_size;
	     at < size && search->candidates < MAX_CANDIDATES; at += reader->word_size) {
		if (!looks_like_module(reader, start + at))
			continue;
		if (read_module(reader, start + at, ret))
			return true;
		search->candidates++;
	}
	return false;
}

bool op_go_module_find(struct op_go_reader *reader, struct op_go_module *ret)
{
	const struct op_elf *elf = reader->elf;
	const GElf_Shdr *section = module_section(elf);
	struct search search = { .reader = reader,
				 .bytes_left = OP_MIN(elf->size, MAX_SEARCHED_BYTES) };

	if (section)
		return search_range(&search, section->sh_addr, section->sh_size, ret);
	/* Variables come last, after the far larger data that is writable only for relocation. */
	for (size_t i = elf->segments.len; i-- > 0;) {
		const GElf_Phdr *segment = &elf->segments.items[i];

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_W &&
		    search_range(&search, segment->p_vaddr, segment->p_filesz, ret))
			return true;
	}
	return false;
}
