// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens .debug_frame, which holds the rules of code built without unwind tables. */
#pragma once

#include <elfutils/libdw.h>

/** The section .debug_frame, or NULL. */
Elf_Scn *op_debug_frame_find(Elf *elf);

/**
 * Read @debug_frame and no other debug information; NULL if it is too large or damaged. @elf must
 * have been read, not mapped, and shows no other section afterwards. Release with dwarf_end().
 */
Dwarf *op_debug_frame_open(Elf *elf, Elf_Scn *debug_frame);
