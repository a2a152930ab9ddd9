// SPDX-License-Identifier: GPL-2.0-or-later
/* Recognising a function that only jumps to another, on x86 and arm64. */
#pragma once

#include "libimage/elf/elf_file.h"

/** The target of the jump that the function at @address begins with; 0 if it begins otherwise. */
uint64_t op_jump_target(const struct op_elf *elf, uint64_t address);
