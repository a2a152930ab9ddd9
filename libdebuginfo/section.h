// SPDX-License-Identifier: GPL-2.0-or-later
/* Reading one section of debug information without libdw. */
#pragma once

#include <libelf.h>

#include "libutil/cursor.h"

/** The bytes of the section called @name, decompressed; or none. They belong to @elf. */
struct op_cursor op_section_bytes(Elf *elf, const char *name);
