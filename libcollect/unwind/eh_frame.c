// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/unwind/eh_frame.h"

#include "libutil/cursor.h"

/* Each entry starts with its length, and may end in zeros, which are DW_CFA_nop. */
void op_eh_frame_join_parts(Elf *elf, Elf_Scn *eh_frame)
{
	const Elf_Data *data = elf_rawdata(eh_frame, NULL);
	const char *ident = elf_getident(elf, NULL);
	uint8_t *previous = NULL;

	/* No big-endian architecture has an unwinder. */
	if (!data || !data->d_buf || !ident || ident[EI_DATA] != ELFDATA2LSB)
		return;
	uint8_t *bytes = data->d_buf;
	struct op_cursor cursor = op_cursor_over(bytes, data->d_size);

	while (op_cursor_left(&cursor) > sizeof(uint32_t)) {
		uint8_t *entry = bytes + cursor.pos;
		const uint32_t length = op_cursor_u32(&cursor);

		if (length) {
			previous = entry;
			op_cursor_bytes(&cursor, length);
		} else if (previous) {
			op_store_le(previous, (uint64_t)(entry - previous), sizeof(length));
		}
	}
}
