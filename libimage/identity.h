// SPDX-License-Identifier: GPL-2.0-or-later
/* What tells one build from another; binary.h defines it. */
#pragma once

#include "libformat/records.h"
#include "libimage/elf/elf_file.h"

bool op_elf_build_id(const struct op_elf *elf, struct op_id *ret);
int op_elf_identity(const struct op_elf *elf, struct op_error *err, struct op_id *ret);
/** The identity for a file of the build @id, set apart by where @elf has the code. */
struct op_id op_elf_moved_identity(const struct op_elf *elf, const struct op_id *id);
/** Is the code at the file offsets that @image's segments give? True if they do not say. */
bool op_elf_has_layout(const struct op_elf *elf, const struct op_image *image);

/** The CRC of the whole file, as .gnu_debuglink holds it. */
int op_elf_crc32(const struct op_elf *elf, struct op_error *err, uint32_t *ret);

/** Find the GNU build-id among ELF notes in this machine's byte order, as in /sys/kernel/notes. */
bool op_notes_build_id(const void *notes, size_t len, struct op_id *ret);
