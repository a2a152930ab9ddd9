// SPDX-License-Identifier: GPL-2.0-or-later
/* The ranges of code that .eh_frame describes. Each is one function, and they survive stripping. */
#pragma once

#include "libimage/elf/elf_file.h"

/**
 * Call @visit with the link-time range of each frame description entry, in the table's order. The
 * table is streamed. An entry that cannot be decoded is passed over, and damage ends the walk.
 */
void op_elf_each_frame_range(const struct op_elf *elf,
			     void (*visit)(void *context, uint64_t start, uint64_t size),
			     void *context);
