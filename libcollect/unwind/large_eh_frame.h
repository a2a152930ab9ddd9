// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A large .eh_frame, read a page at a time as its functions are sampled. libdw alone would read all
 * of it at once, and would parse every entry too where the index follows the section, as BOLT and
 * gold lay it out. That takes longer than the rings last.
 */
#pragma once

#include <elfutils/libdw.h>

#include "libcollect/maps/files.h"

struct op_large_eh_frame;

/** Read the index in the ELF file at @fd. NULL if the table is small, or has no usable index. */
struct op_large_eh_frame *op_large_eh_frame_open(int fd);
void op_large_eh_frame_close(struct op_large_eh_frame *table);

/**
 * Read the entry for the link-time @address from @file, and return the handle in which libdw now
 * finds it. NULL if @file, which may be NULL, does not answer or no longer holds the image.
 */
Dwarf_CFI *op_large_eh_frame_load(struct op_large_eh_frame *table, struct op_file *file,
				  uint64_t address);
