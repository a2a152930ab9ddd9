// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds where control may enter an image's code from afar: by a long jump or a call, through a
 * pointer or a jump table, or with an exception. Any function can be entered in its middle, as from
 * its cold part, so the whole image is searched. Decoding it all would take too long, so its bytes
 * are only matched against patterns. That finds a few entries too many, which costs a sample its
 * address but never gives it a wrong one. Addresses are link-time ones.
 */
#pragma once

#include "libcollect/access/window.h"
#include "libimage/code_map.h"

/** A jump that goes less far than this, from its own start, is left to those who decode. */
enum { OP_NEAR_JUMP_REACH = 144 };

/** A set of addresses within `range`. Others cannot be added. */
struct op_address_set {
	struct op_code_range range;
	uint8_t *bits;
};

/** False when memory runs out. */
bool op_address_set_init(struct op_address_set *set, struct op_code_range range);
void op_address_set_deinit(struct op_address_set *set);

static inline bool op_range_holds(struct op_code_range range, uint64_t address)
{
	return address - range.start < range.end - range.start;
}

static inline void op_address_set_add(struct op_address_set *set, uint64_t address)
{
	const uint64_t at = address - set->range.start;

	if (op_range_holds(set->range, address))
		set->bits[at / 8] |= (uint8_t)(1u << at % 8);
}

static inline bool op_address_set_has(const struct op_address_set *set, uint64_t address)
{
	const uint64_t at = address - set->range.start;

	return op_range_holds(set->range, address) && set->bits[at / 8] >> at % 8 & 1;
}

/** If the bytes at @address could be a direct jump or call, set *@ret to its target. */
bool op_match_jump(struct op_cursor code, uint64_t address, uint64_t *ret);

/** Where entry number @index leads, if there is a table of 32-bit distances at @table. */
uint64_t op_jump_table_target(struct op_image_window *window, uint64_t table, uint64_t index);

/** Add to @entries, whose range is that of the code. False if memory or the file fails. */
bool op_find_far_entries(const struct op_elf *elf, struct op_address_set *entries);
