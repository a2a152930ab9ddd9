// SPDX-License-Identifier: GPL-2.0-or-later
/* What tells one build from another; binary.h defines it. */
#pragma once

#include "libformat/records.h"
#include "libimage/elf_file.h"

bool op_elf_build_id(const struct op_elf *elf, struct op_id *ret);
int op_elf_identity(const struct op_elf *elf, struct op_error *err, struct op_id *ret);

/** The CRC of the whole file, as .gnu_debuglink holds it. */
int op_elf_crc32(const struct op_elf *elf, struct op_error *err, uint32_t *ret);
