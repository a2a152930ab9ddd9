// SPDX-License-Identifier: GPL-2.0-or-later
/* Decodes the direct call that comes just before a return address, on Arm and RISC-V. */
#pragma once

#include "libimage/elf/elf_file.h"

struct op_call_site {
	uint64_t address; /* of a byte inside the call */
	uint64_t target;
};

bool op_can_decode_calls(const struct op_elf *elf);

/** Does a direct call end at @link, a value of the link register with its Thumb bit? */
bool op_call_site_before(const struct op_elf *elf, uint64_t link, struct op_call_site *ret);
