// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads an image's code and data by link-time address, a piece at a time. */
#pragma once

#include "libimage/elf/elf_file.h"
#include "libutil/cursor.h"

/** This is more than any instruction or any entry of a table takes. */
enum { OP_WINDOW_REACH = 64 };

/** Set `elf`, and zero the rest. It owns nothing. */
struct op_image_window {
	const struct op_elf *elf;
	uint64_t start;
	size_t len;
	bool failed; /* the file could not be read */
	uint8_t piece[4096];
};

/**
 * At least OP_WINDOW_REACH bytes from @address on, unless its segment ends sooner. They are valid
 * until the next call. There are none if the file loads nothing there.
 */
struct op_cursor op_image_window_at(struct op_image_window *window, uint64_t address);
