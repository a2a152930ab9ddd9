// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the rule for an address in a mapping. An image's rules are read when first needed. */
#pragma once

#include "libcollect/maps/address_space.h"
#include "libcollect/unwind/rule.h"
#include "libimage/elf/elf_file.h"

struct op_code;

/** The link-time address of @address, in a @mapping that is not anonymous. */
static inline uint64_t op_link_time_address(const struct op_mapping *mapping, uint64_t address)
{
	return op_image_address(&mapping->mapped.image_path->image->info,
				address - mapping->start + mapping->offset);
}

/** The rule at @address in @mapping, valid until the next call. The result is never NULL. */
const struct op_unwind_rule *op_unwind_rule_at(const struct op_mapping *mapping,
					       const struct op_arch *arch, uint64_t address);

/** Where @mapping's image keeps what code.h has learnt of it. NULL if it has no ELF file. */
struct op_code **op_unwind_code_of(const struct op_mapping *mapping);

/** The bytes of @mapping's image, valid until the next call. NULL if they cannot be read now. */
const struct op_elf *op_unwind_elf_of(const struct op_mapping *mapping);
