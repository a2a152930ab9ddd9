// SPDX-License-Identifier: GPL-2.0-or-later
#include "libdebuginfo/ranges.h"

#include "libdebuginfo/range_walk.h"
#include "libutil/macros.h"

bool op_die_ranges_add(op_die_ranges *ranges, Dwarf_Die *die,
		       const struct op_packaged_unit *packaged, bool code_at_zero)
{
	struct op_range_walk at = { .die = die, .packaged = packaged };

	while (op_range_walk_next(&at))
		if (at.start < at.end && (at.start || code_at_zero) &&
		    !op_array_push(ranges, (struct op_die_range){ at.start, at.end, at.end, *die }))
			return false;
	return true;
}

/*
 * Several units can claim one copy of an inline function, and the linker kept the first unit's.
 * Lookups walk backwards, so that unit sorts last.
 */
static int compare_ranges(const void *left, const void *right)
{
	const struct op_die_range *a = left, *b = right;

	return a->start != b->start ? OP_COMPARE(a->start, b->start) :
				      OP_COMPARE((uintptr_t)b->die.addr, (uintptr_t)a->die.addr);
}

void op_die_ranges_sort(op_die_ranges *ranges)
{
	op_array_sort(ranges, compare_ranges);
	for (size_t i = 1; i < ranges->len; i++)
		ranges->items[i].max_end =
			OP_MAX(ranges->items[i].end, ranges->items[i - 1].max_end);
}

struct op_die_range *op_die_range_at(const op_die_ranges *ranges, uint64_t address)
{
	size_t after = OP_SEARCH(i, ranges->len, ranges->items[i].start <= address);

	while (after-- > 0 && ranges->items[after].max_end > address)
		if (ranges->items[after].end > address)
			return &ranges->items[after];
	return NULL;
}

Dwarf_Die *op_die_ranges_find(const op_die_ranges *ranges, uint64_t address)
{
	struct op_die_range *range = op_die_range_at(ranges, address);

	return range ? &range->die : NULL;
}
