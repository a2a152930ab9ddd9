// SPDX-License-Identifier: GPL-2.0-or-later
/* Repairs an .eh_frame in memory, so that libdw reads all of it. */
#pragma once

#include <libelf.h>

/**
 * BOLT appends a program's old .eh_frame to its new one, and leaves the zero that ends the first.
 * Make such zeros part of the entry before them. @elf must have been read, not mapped.
 */
void op_eh_frame_join_parts(Elf *elf, Elf_Scn *eh_frame);
