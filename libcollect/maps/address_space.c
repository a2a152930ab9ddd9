// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/maps/address_space.h"

void op_address_space_deinit(struct op_address_space *space)
{
	for (size_t i = 0; i < space->mappings.len; i++)
		op_mapped_image_release(space->mappings.items[i].mapped);
	op_array_deinit(&space->mappings);
}

/* Remove whatever is mapped from @start to @end, and put @mapping there unless it is NULL. */
static bool replace_range(struct op_address_space *space, uint64_t start, uint64_t end,
			  const struct op_mapping *mapping)
{
	if (start >= end)
		return true;
	if (!op_array_reserve(&space->mappings, space->mappings.len + 2))
		return false;

	struct op_mapping *mappings = space->mappings.items;
	size_t first = op_address_space_search(space, start);
	size_t after = first;
	struct op_mapping pieces[3];
	size_t count = 0;

	while (after < space->mappings.len && mappings[after].start < end)
		after++;
	if (first < after && mappings[first].start < start) {
		pieces[count] = mappings[first];
		pieces[count++].end = start;
	}
	if (mapping)
		pieces[count++] = *mapping;
	if (first < after && mappings[after - 1].end > end) {
		pieces[count] = mappings[after - 1];
		pieces[count].offset += end - pieces[count].start;
		pieces[count++].start = end;
	}

	for (size_t i = 0; i < count; i++)
		op_mapped_image_hold(pieces[i].mapped);
	for (size_t i = first; i < after; i++)
		op_mapped_image_release(mappings[i].mapped);
	memmove(mappings + first + count, mappings + after,
		(space->mappings.len - after) * sizeof(*mappings));
	memcpy(mappings + first, pieces, count * sizeof(*mappings));
	space->mappings.len += count - (after - first);
	return true;
}

bool op_address_space_map(struct op_address_space *space, const struct op_mapping *mapping)
{
	const struct op_mapping *old = op_address_space_find(space, mapping->start);

	/*
	 * The kernel reports a JIT's pages again at each mprotect(). Keep the mapping that already
	 * covers them, so that their samples stay in one image.
	 */
	if (old && old->anonymous && mapping->anonymous && mapping->end <= old->end)
		return true;
	return replace_range(space, mapping->start, mapping->end, mapping);
}

bool op_address_space_unmap(struct op_address_space *space, uint64_t start, uint64_t end)
{
	return replace_range(space, start, end, NULL);
}

bool op_address_space_fork(struct op_address_space *child, const struct op_address_space *parent)
{
	if (!op_array_reserve(&child->mappings, parent->mappings.len))
		return false;
	for (size_t i = 0; i < parent->mappings.len; i++) {
		struct op_mapping mapping = parent->mappings.items[i];

		if (mapping.anonymous) {
			mapping.mapped.image_path = NULL;
			mapping.offset = 0;
		}
		op_mapped_image_hold(mapping.mapped);
		child->mappings.items[child->mappings.len++] = mapping;
	}
	return true;
}
