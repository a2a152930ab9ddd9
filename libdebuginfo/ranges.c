// SPDX-License-Identifier: GPL-2.0-or-later
#include "libdebuginfo/ranges.h"

#include "libutil/macros.h"

bool op_die_ranges_add(op_die_ranges *ranges, Dwarf_Die *die, bool code_at_zero)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
		if (start < end && (start || code_at_zero) &&
		    !op_array_push(ranges, (struct op_die_range){ start, end, end, *die }))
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
