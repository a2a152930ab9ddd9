// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the rule for an address in a mapping. An image's rules are read when first needed. */
#pragma once

#include "libcollect/maps/address_space.h"
#include "libcollect/unwind/rule.h"

/** The rule at @address in @mapping, valid until the next call. The result is never NULL. */
const struct op_unwind_rule *op_unwind_rule_at(const struct op_mapping *mapping,
					       const struct op_arch *arch, uint64_t address);
