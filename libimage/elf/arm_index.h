// SPDX-License-Identifier: GPL-2.0-or-later
/* Reading .ARM.exidx, the index of 32-bit ARM's unwind tables, which stripping leaves in place. */
#pragma once

#include "libimage/elf/elf_file.h"

enum op_arm_index_kind {
	OP_ARM_INDEX_NO_RULE,
	OP_ARM_INDEX_INLINE, /* `value` holds the rule */
	OP_ARM_INDEX_IN_EXTAB, /* `value` is the rule's address */
};

/** Linkers merge neighbouring entries that are equal, so one may cover several functions. */
struct op_arm_index_entry {
	uint32_t start, end; /* link-time addresses; the last entry ends at UINT32_MAX */
	enum op_arm_index_kind kind;
	uint32_t value;
};

/** The entry that covers @address. False if there is none, as in any other architecture's file. */
bool op_arm_index_find(const struct op_elf *elf, uint32_t address, struct op_arm_index_entry *ret);

/** Is it certain that @entry covers one function, from its start to its end? */
bool op_arm_index_is_one_function(const struct op_elf *elf, struct op_arm_index_entry entry);
