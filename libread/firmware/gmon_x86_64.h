// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks the arcs of glibc's gmon.out against the call instructions of an x86-64 program. */
#pragma once

#include "libimage/elf/elf_file.h"
#include "libread/firmware/gmon_file.h"

/**
 * False if many arcs of @file, at link-time addresses, start where @elf cannot have made the call.
 * That shows a rebuild whose functions have changed places, even if their prologues are alike.
 */
bool op_gmon_x86_64_callers_fit(const struct op_gmon_file *file, const struct op_elf *elf);
