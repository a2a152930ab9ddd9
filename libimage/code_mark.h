// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Measuring a file's code, to tell apart what a build-id does not. Only the program headers and the
 * loaded bytes are used, since stripping may remove everything else. docs/format.md has the rules.
 */
#pragma once

#include "libformat/records.h"
#include "libimage/elf/elf_file.h"
#include "libutil/hash.h"

/** Does @elf load any code? A kernel module, which has no segments, does not. */
bool op_elf_has_code_segment(const struct op_elf *elf);

/** The mark's `addresses`. A separate debug file gives the same value as its binary. */
uint16_t op_elf_addresses_mark(const struct op_elf *elf);

/**
 * Mark the code of @elf, and give the whole digest that the mark's `content` is cut from. If the
 * digest must tell the file from all others, set @stands_alone: it then takes in all the code and
 * constants, which is slow for a large file. @go_build_id, which may be empty, is digested too.
 */
int op_elf_code_mark(const struct op_elf *elf, bool stands_alone, const struct op_id *go_build_id,
		     struct op_error *err, uint8_t digest[OP_DIGEST_SIZE], struct op_mark *ret);
