// SPDX-License-Identifier: GPL-2.0-or-later
/* The ranges of code that .eh_frame describes. Each is one function, and they survive stripping. */
#pragma once

#include "libimage/elf/elf_file.h"
#include "libutil/cursor.h"

/**
 * Call @visit with the link-time range of each frame description entry, in the table's order. The
 * table is streamed. An entry that cannot be decoded is passed over, and damage ends the walk.
 */
void op_elf_each_frame_range(const struct op_elf *elf,
			     void (*visit)(void *context, uint64_t start, uint64_t size),
			     void *context);

/** The same, but a range may be left out if it holds none of the sorted @addresses, or repeated. */
void op_elf_frame_ranges_near(const struct op_elf *elf, const uint64_t *addresses, size_t count,
			      void (*visit)(void *context, uint64_t start, uint64_t size),
			      void *context);

/** Call @visit with the start of each function that has an exception table, and where that is. */
void op_elf_each_exception_table(const struct op_elf *elf,
				 void (*visit)(void *context, uint64_t start, uint64_t table),
				 void *context);

enum { OP_POINTER_OMITTED = 0xff };

/**
 * Read a pointer in one of the encodings that those tables use (DW_EH_PE_*). @address is where the
 * first byte of @in lies. An encoding that is not known fails @in.
 */
uint64_t op_elf_read_pointer(const struct op_elf *elf, struct op_cursor *in, uint8_t encoding,
			     uint64_t address);
