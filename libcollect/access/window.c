// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/access/window.h"

static void move_to(struct op_image_window *window, uint64_t address)
{
	const ssize_t got =
		op_elf_read_loaded(window->elf, address, 0, sizeof(window->piece), window->piece);

	window->start = address;
	window->len = got < 0 ? 0 : (size_t)got;
	window->failed |= got < 0;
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
