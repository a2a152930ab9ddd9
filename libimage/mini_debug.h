// SPDX-License-Identifier: GPL-2.0-or-later
/* MiniDebugInfo: an xz-compressed ELF file, in a section, with the symbols that .dynsym lacks. */
#pragma once

#include "libimage/elf/elf_file.h"

/** Unpack .gnu_debugdata. False if there is none that can be used; *@ret is then zeroed. */
bool op_elf_mini_debug_info(const struct op_elf *elf, struct op_elf *ret);
