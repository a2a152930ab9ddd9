// SPDX-License-Identifier: GPL-2.0-or-later
/* Computing the identity that tells one build from another. op_binary_image() has the rules. */
#pragma once

#include "libformat/records.h"
#include "libimage/elf/elf_file.h"

bool op_elf_build_id(const struct op_elf *elf, struct op_id *ret);
int op_elf_identity(const struct op_elf *elf, struct op_error *err, struct op_id *ret);
/** The OP_ID_MOVED identity for a copy of the build @id that has its code where @elf does. */
struct op_id op_elf_moved_identity(const struct op_elf *elf, const struct op_id *id);
/**
 * Does @elf have its code at the file offsets that @image's segments give? True also when none of
 * those segments covers the code.
 */
bool op_elf_has_layout(const struct op_elf *elf, const struct op_image *image);

/** The CRC of the whole file, as .gnu_debuglink holds it. */
int op_elf_crc32(const struct op_elf *elf, struct op_error *err, uint32_t *ret);

/** Find the GNU build-id among ELF notes in this machine's byte order, as in /sys/kernel/notes. */
bool op_notes_build_id(const void *notes, size_t len, struct op_id *ret);
