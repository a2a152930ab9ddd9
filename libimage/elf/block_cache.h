// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Headers, searches and names take thousands of reads of a few bytes, most of them near an earlier
 * one. All of a thread's files share the blocks that serve those, so an open file costs no memory.
 */
#pragma once

#include "libimage/elf/elf_file.h"

/** A value for the `serial` of a file that has just been opened. */
size_t op_block_cache_new_serial(void);

/** Read a range that lies within @elf from its descriptor. -1, with errno set, on failure. */
int op_block_cache_read(const struct op_elf *elf, uint64_t offset, size_t len, uint8_t *ret);
