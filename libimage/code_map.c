// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/code_map.h"

#include <inttypes.h>

#include "libimage/internal.h"

static bool add_range(struct op_code_map *map, const struct op_binary *binary, uint64_t start,
		      uint64_t size)
{
	uint64_t first, last;

	/*
	 * Skip a range that is not loaded from one contiguous part of the file: its addresses could
	 * not be turned into file offsets.
	 */
	if (!size || !op_binary_address_key(binary, start, &first) ||
	    !op_binary_address_key(binary, start + size - 1, &last) || last - first != size - 1 ||
	    !op_elf_holds(&binary->elf, first, size))
		return true;
	return op_array_push(&map->ranges, (struct op_code_range){ start, start + size });
}

static void join_neighbours(struct op_code_map *map)
{
	struct op_code_range *ranges = map->ranges.items;
	size_t last = 0;

	op_array_sort(&map->ranges, op_compare_u64);
	for (size_t i = 1; i < map->ranges.len; i++) {
		if (ranges[i].start > ranges[last].end)
			ranges[++last] = ranges[i];
		else
			ranges[last].end = OP_MAX(ranges[last].end, ranges[i].end);
	}
	map->ranges.len = last + 1;
}

int op_code_map_init(struct op_code_map *map, const struct op_binary *binary, struct op_error *err)
{
	const struct op_elf *elf = &binary->elf;
	const uint64_t loaded_code = SHF_ALLOC | SHF_EXECINSTR;

	*map = (struct op_code_map){ .path = binary->image.name,
				     .has_mode_bit = elf->header.e_machine == EM_ARM ||
						     elf->header.e_machine == EM_MIPS };
	for (size_t i = 0; i < elf->sections.len; i++) {
		const GElf_Shdr *section = &elf->sections.items[i];

		if ((section->sh_flags & loaded_code) == loaded_code &&
		    !add_range(map, binary, section->sh_addr, section->sh_size))
			return op_fail_memory(err);
	}
	for (size_t i = 0; !elf->sections.len && i < elf->segments.len; i++) {
		const GElf_Phdr *segment = &elf->segments.items[i];

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
		    !add_range(map, binary, segment->p_vaddr, segment->p_filesz))
			return op_fail_memory(err);
	}
	if (!map->ranges.len)
		return op_hint(err, op_fail(err, ENOEXEC, "%s loads no code", map->path),
			       "Name the linked program, not an object or a debug file.");
	join_neighbours(map);
	return 0;
}

void op_code_map_deinit(struct op_code_map *map)
{
	op_array_deinit(&map->ranges);
}

const struct op_code_range *op_code_map_from(const struct op_code_map *map, uint64_t address)
{
	const size_t first = OP_SEARCH(i, map->ranges.len, map->ranges.items[i].end <= address);

	return first < map->ranges.len ? &map->ranges.items[first] : NULL;
}

bool op_code_map_contains(const struct op_code_map *map, uint64_t *address)
{
	if (map->has_mode_bit)
		*address &= ~UINT64_C(1);
	const struct op_code_range *range = op_code_map_from(map, *address);

	return range && range->start <= *address;
}

int op_code_map_hint(const struct op_code_map *map, int result, struct op_error *err)
{
	return op_hint(err, result,
		       "Its code lies between 0x%" PRIx64 " and 0x%" PRIx64
		       ". Give --image the build that was sampled.",
		       map->ranges.items[0].start, map->ranges.items[map->ranges.len - 1].end);
}
