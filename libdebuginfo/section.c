// SPDX-License-Identifier: GPL-2.0-or-later
#include "libdebuginfo/section.h"

#include <gelf.h>

struct op_cursor op_section_bytes(Elf *elf, const char *name)
{
	struct op_cursor bytes = op_cursor_over(NULL, 0);
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names) < 0)
		return bytes;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) ||
		    strcmp(elf_strptr(elf, names, header.sh_name) ?: "", name) != 0 ||
		    (header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0))
			continue;
		const Elf_Data *data = elf_getdata(section, NULL);

		if (data && data->d_buf)
			bytes = op_cursor_over(data->d_buf, data->d_size);
		break;
	}
	bytes.big_endian = elf_getident(elf, NULL)[EI_DATA] == ELFDATA2MSB;
	return bytes;
}
