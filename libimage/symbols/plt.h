// SPDX-License-Identifier: GPL-2.0-or-later
/* Naming PLT stubs: a stub leads to a GOT slot, and the slot's relocation leads to a symbol. */
#pragma once

#include "libimage/elf/elf_file.h"
#include "libimage/symbols/match.h"

bool op_is_plt_section(const struct op_elf *elf, const GElf_Shdr *section);

/** Set @ret[i] to `name@plt` for each address of @query that is in a stub. */
int op_match_plt_stubs(const struct op_address_query *query, struct op_error *err,
		       struct op_name *ret);
