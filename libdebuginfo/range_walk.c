// SPDX-License-Identifier: GPL-2.0-or-later
#include "libdebuginfo/range_walk.h"

#include <dwarf.h>

/* Entry @index of the unit's table of addresses. A bad index ends the walk. */
static uint64_t indexed_address(struct op_range_walk *walk, uint64_t index)
{
	struct op_cursor table = walk->packaged->addresses;

	op_cursor_bytes(&table, index * walk->packaged->address_size);
	const uint64_t address = op_cursor_word(&table, walk->packaged->address_size);

	walk->list.failed |= table.failed;
	return address;
}

/* A split unit has no relocations, so its addresses are indexes and its ends are lengths. */
static bool read_only_range(struct op_range_walk *walk)
{
	Dwarf_Attribute attribute;
	Dwarf_Word index, len;

	if (dwarf_formudata(dwarf_attr(walk->die, DW_AT_low_pc, &attribute), &index) != 0 ||
	    dwarf_formudata(dwarf_attr(walk->die, DW_AT_high_pc, &attribute), &len) != 0)
		return false;
	walk->start = indexed_address(walk, index);
	walk->end = walk->start + len;
	return !walk->list.failed;
}

/* libdw would look for the list in order to read @ranges, so the attribute is read here. */
static struct op_cursor find_list(const struct op_packaged_unit *unit,
				  const Dwarf_Attribute *ranges)
{
	struct op_cursor value = unit->entries, list = unit->range_lists, offsets = list;
	/* The header has a length, and 8 bytes more. The lists' offsets follow it. */
	const uint64_t header_size = unit->offset_size == 8 ? 20 : 12;

	op_cursor_bytes(&value, (uint64_t)(ranges->valp - value.data));
	if (ranges->form == DW_FORM_rnglistx) {
		op_cursor_bytes(&offsets,
				header_size + op_cursor_varint(&value) * unit->offset_size);
		op_cursor_bytes(&list, header_size + op_cursor_word(&offsets, unit->offset_size));
	} else {
		op_cursor_bytes(&list, op_cursor_word(&value, unit->offset_size));
	}
	list.failed |= value.failed || offsets.failed;
	return list;
}

/* DWARF 4 lists pairs. Two zeros end the list, and a start of all ones gives a new base. */
static bool next_pair(struct op_range_walk *walk)
{
	const uint8_t size = walk->packaged->address_size;

	for (;;) {
		const uint64_t start = op_cursor_word(&walk->list, size);
		const uint64_t end = op_cursor_word(&walk->list, size);

		if (walk->list.failed || (!start && !end))
			return false;
		if (start != (size == 8 ? UINT64_MAX : UINT32_MAX)) {
			walk->start = walk->base + start;
			walk->end = walk->base + end;
			return true;
		}
		walk->base = end;
	}
}

/* DWARF 5's other kinds of entry hold addresses, and so cannot occur in a split unit. */
static bool next_entry(struct op_range_walk *walk)
{
	struct op_cursor *list = &walk->list;
	uint8_t kind;

	while ((kind = op_cursor_u8(list)) == DW_RLE_base_addressx)
		walk->base = indexed_address(walk, op_cursor_varint(list));
	const uint64_t first = op_cursor_varint(list), second = op_cursor_varint(list);

	switch (kind) {
	case DW_RLE_startx_endx:
		walk->start = indexed_address(walk, first);
		walk->end = indexed_address(walk, second);
		break;
	case DW_RLE_startx_length:
		walk->start = indexed_address(walk, first);
		walk->end = walk->start + second;
		break;
	case DW_RLE_offset_pair:
		walk->start = walk->base + first;
		walk->end = walk->base + second;
		break;
	default:
		return false;
	}
	return !list->failed;
}

bool op_range_walk_next(struct op_range_walk *walk)
{
	Dwarf_Attribute ranges;

	if (!walk->packaged) {
		walk->next =
			dwarf_ranges(walk->die, walk->next, &walk->base, &walk->start, &walk->end);
		return walk->next > 0;
	}
	if (walk->next++ == 0) {
		walk->list = op_cursor_over(NULL, 0);
		if (!dwarf_attr(walk->die, DW_AT_ranges, &ranges))
			return read_only_range(walk);
		walk->list = find_list(walk->packaged, &ranges);
		walk->base = walk->packaged->base_address;
	}
	return walk->packaged->version >= 5 ? next_entry(walk) : next_pair(walk);
}
