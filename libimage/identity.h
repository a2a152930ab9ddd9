// SPDX-License-Identifier: GPL-2.0-or-later
/* Computing the identity that tells one build from another. docs/format.md has the rules. */
#pragma once

#include "libimage/binary.h"
#include "libimage/elf/elf_file.h"

bool op_elf_build_id(const struct op_elf *elf, struct op_id *ret);
/** Set the `id` of @image, and its `former` if the file has one that is cheap to compute. */
int op_elf_identify(const struct op_elf *elf, struct op_error *err, struct op_image *image);
/** The identity that version 1 gave the file. Without a build-id, this reads all of its code. */
int op_elf_unmarked_identity(const struct op_elf *elf, struct op_error *err, struct op_id *ret);
/** What can @elf, whose own identity is @own, tell about @image? */
enum op_fit op_elf_fit(const struct op_elf *elf, const struct op_id *own,
		       const struct op_image *image);

/** Is @elf a program with fixed addresses whose code patchelf has moved within the file? */
bool op_elf_was_shifted(const struct op_elf *elf);
/**
 * Does @elf have its code at the file offsets that @image's segments give? True also when none of
 * those segments covers the code.
 */
bool op_elf_has_layout(const struct op_elf *elf, const struct op_image *image);

/** The CRC of the whole file, as .gnu_debuglink holds it. */
int op_elf_crc32(const struct op_elf *elf, struct op_error *err, uint32_t *ret);

/** Find the GNU build-id among ELF notes in this machine's byte order, as in /sys/kernel/notes. */
bool op_notes_build_id(const void *notes, size_t len, struct op_id *ret);
