// SPDX-License-Identifier: GPL-2.0-or-later
#include "libdebuginfo/unit_map.h"

#include "libdebuginfo/section.h"
#include "libutil/macros.h"

/* Read one unit's set of ranges. Section 6.1.2 of DWARF 5 has the format. False at the end. */
static bool read_set(struct op_cursor *section, op_unit_map *map)
{
	const size_t start = section->pos;
	const uint32_t short_length = op_cursor_u32(section);
	const size_t offset_size = short_length == UINT32_MAX ? 8 : 4;
	const uint64_t length = offset_size == 8 ? op_cursor_u64(section) : short_length;
	struct op_cursor set = *section;

	if (!op_cursor_bytes(section, length))
		return false;
	set.len = section->pos;
	const uint16_t version = op_cursor_u16(&set);
	const uint64_t unit = op_cursor_word(&set, offset_size);
	const size_t address_size = op_cursor_u8(&set), segment_size = op_cursor_u8(&set);

	if (version != 2 || segment_size || (address_size != 4 && address_size != 8))
		return true;
	/* The ranges are aligned to their own size, counting from the start of the set. */
	op_cursor_bytes(&set, (start - set.pos) % (2 * address_size));
	while (op_cursor_left(&set) >= 2 * address_size) {
		struct op_unit_range range = { .unit = unit };

		range.start = op_cursor_word(&set, address_size);
		range.end = range.start + op_cursor_word(&set, address_size);
		/* Linkers put dropped code at 0 or 1. */
		if (range.start > 1 && range.end > range.start && !op_array_push(map, range))
			return false;
	}
	return true;
}

void op_unit_map_read(int fd, op_unit_map *map)
{
	Elf *elf = elf_version(EV_CURRENT) ? elf_begin(fd, ELF_C_READ, NULL) : NULL;

	if (!elf)
		return;
	for (struct op_cursor in = op_section_bytes(elf, ".debug_aranges"); read_set(&in, map);)
		continue;
	elf_end(elf);
	/* The start is the first field of a range. */
	op_sort_by_u64(map->items, map->len, sizeof(*map->items));
}

const struct op_unit_range *op_unit_map_near(const op_unit_map *map, uint64_t address,
					     uint64_t distance)
{
	const uint64_t last = op_add_saturating(address, distance);
	const size_t after = OP_SEARCH(i, map->len, map->items[i].start <= last);
	const struct op_unit_range *range = after ? &map->items[after - 1] : NULL;

	return range && address < op_add_saturating(range->end, distance) ? range : NULL;
}

bool op_unit_map_separates(const op_unit_map *map, uint64_t one, uint64_t other)
{
	const struct op_unit_range *a = op_unit_map_near(map, one, 0),
				   *b = op_unit_map_near(map, other, 0);

	return a && b && a->unit != b->unit;
}
