// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/access/window.h"

static void move_to(struct op_image_window *window, uint64_t address)
{
	const struct op_elf *elf = window->elf;

	window->start = address;
	window->len = 0;
	for (size_t i = 0; i < elf->segments.len; i++) {
		const GElf_Phdr *segment = &elf->segments.items[i];
		const uint64_t at = address - segment->p_vaddr;

		if (segment->p_type != PT_LOAD || at >= segment->p_filesz)
			continue;
		const size_t len = (size_t)OP_MIN(segment->p_filesz - at, sizeof(window->piece));

		if (op_elf_read(elf, segment->p_offset + at, len, NULL, window->piece) < 0)
			window->failed = true;
		else
			window->len = len;
		return;
	}
}

struct op_cursor op_image_window_at(struct op_image_window *window, uint64_t address)
{
	const uint64_t at = address - window->start;

	/* A piece that is not full ends where its segment does. */
	if (at >= window->len ||
	    (window->len == sizeof(window->piece) && window->len - at < OP_WINDOW_REACH))
		move_to(window, address);
	const size_t skipped = (size_t)(address - window->start);

	return op_cursor_over(window->piece + skipped, window->len - skipped);
}
