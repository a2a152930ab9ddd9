// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/unwind/debug_frame.h"

#include <gelf.h>
#include <string.h>

#include "libutil/cursor.h"

enum { MAX_BYTES = 32 << 20 };

Elf_Scn *op_debug_frame_find(Elf *elf)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names) < 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &header) ?
					   elf_strptr(elf, names, header.sh_name) :
					   NULL;

		if (name && !strcmp(name, ".debug_frame"))
			return section;
	}
	return NULL;
}

static bool is_small_enough(Elf_Scn *section)
{
	GElf_Shdr header;
	GElf_Chdr compressed;

	return gelf_getshdr(section, &header) && header.sh_size <= MAX_BYTES &&
	       (!gelf_getchdr(section, &compressed) || compressed.ch_size <= MAX_BYTES);
}

/* libdw reads every debug section that it sees, so the others are marked as empty in memory. */
static bool hide_other_sections(Elf *elf, const Elf_Scn *kept)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names) < 0)
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (section == kept || elf_ndxscn(section) == names)
			continue;
		if (!gelf_getshdr(section, &header))
			return false;
		header.sh_type = SHT_NOBITS;
		if (!gelf_update_shdr(section, &header))
			return false;
	}
	return true;
}

static uint64_t start_of_code(Elf *elf)
{
	uint64_t start = UINT64_MAX;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
		    header.sh_addr < start)
			start = header.sh_addr;
	}
	return start;
}

/*
 * The linker keeps the entry of a function that it discarded, and moves it to near address 0, where
 * it may overlap real code. Such an entry's address range is emptied here, so libdw skips it.
 */
static void blank_discarded_entries(Elf *elf, Elf_Data *data)
{
	const unsigned char *ident = (const unsigned char *)elf_getident(elf, NULL);
	const size_t word = ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	const uint64_t code = start_of_code(elf);
	Dwarf_CFI_Entry entry;

	for (Dwarf_Off at = 0; dwarf_next_cfi(ident, data, false, at, &at, &entry) == 0;) {
		if (dwarf_cfi_cie_p(&entry) ||
		    entry.fde.end - entry.fde.start < 2 * (ptrdiff_t)word)
			continue;
		struct op_cursor cursor = op_cursor_over(entry.fde.start, word);

		cursor.big_endian = ident[EI_DATA] == ELFDATA2MSB;
		if (op_cursor_word(&cursor, word) < code)
			memset((uint8_t *)entry.fde.start + word, 0, word);
	}
}

Dwarf *op_debug_frame_open(Elf *elf, Elf_Scn *debug_frame)
{
	if (!is_small_enough(debug_frame) || !hide_other_sections(elf, debug_frame))
		return NULL;
	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	Elf_Data *data = dwarf ? elf_getdata(debug_frame, NULL) : NULL;

	if (data && data->d_buf)
		blank_discarded_entries(elf, data);
	return dwarf;
}
